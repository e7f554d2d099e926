// A run's record in the store:
//
//   enrol ─► running ─► finish
//            ▲     │
//      claim │     ▼ save
//          interrupted
//
// A `running` one has a lease. If that is abandoned, a claim takes it from there. These functions
// throw Error or store::Unavailable.

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "run/effects.h"
#include "store/store.h"

namespace mantlet::run {

inline constexpr std::string_view kWaiting = "interrupted";
inline constexpr std::string_view kRunning = "running";
inline constexpr std::string_view kCancelled = "cancelled";
// Never stored: it is what time makes of a waiting run.
inline constexpr std::string_view kExpired = "expired";

inline constexpr std::int64_t kDefaultLifeMs = 7LL * 24 * 60 * 60 * 1000;

struct Usage {
  std::chrono::nanoseconds duration;
  // Of all attempts so far.
  std::size_t calls = 0;
};

// What one attempt adds to what people are shown.
struct Progress {
  // With no `outcome`, it was cancelled. Only a server's run has a `usage`.
  static Progress of(const Ended::Outcome* outcome, Json::Array console,
                     std::optional<Usage> usage);

  // Its `status`, and what goes with that.
  Json::Object view;
  Json::Array console;
  std::optional<Usage> usage;
  Json::Object encoded;
};

store::Unavailable damaged_run(const std::string& id, const std::exception& problem);

store::RunRecord find_run(store::Reader& reader, const std::string& id);
std::string_view status_of(const store::RunRecord& record);
Json body_of(const store::RunRecord& record);

// Throws unless it waits, as of its save number `times` or else its last.
void check_is_waiting(const store::RunRecord& record, std::optional<std::uint32_t> times);

void apply(const Progress& progress, store::RunRecord& record);

// Its lease and its approvals end with it.
void end_run(store::Transaction& transaction, store::RunRecord& record, const Progress& progress);

// When the last thing that a waiting run waits for expires.
std::int64_t last_expiry(const Progress& progress);

}  // namespace mantlet::run
