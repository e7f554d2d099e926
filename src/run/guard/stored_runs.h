// The runs that have waited, and all those of a server. Each is in one process's hands at a time:
//
//   save → interrupted → claim → running → save again, finish, or give back
//
// Every function blocks, and throws Error or store::Unavailable.

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gate/journal.h"
#include "run/effects.h"

namespace mantlet::run {

class StoredRuns {
 public:
  struct Usage {
    std::chrono::nanoseconds duration;
    // Of all attempts so far.
    std::size_t calls = 0;
  };

  // What one attempt adds to what people are shown.
  struct Progress {
    // With no `outcome`, it was cancelled. Only a server's run has a `usage`.
    static Progress of(const std::optional<Ended::Outcome>& outcome, Json::Array console,
                       std::optional<Usage> usage);

    // Its `status`, and what goes with that.
    Json::Object view;
    Json::Array console;
    std::optional<Usage> usage;
    Json::Object encoded;
  };

  struct Entry {
    // What people are shown.
    Json view;
    // These two are null unless it is a server's: what `enrol` was given, and see to_encoded_view.
    Json notes;
    Json encoded;
  };

  // With a `tenant`, `list`, `get` and `cancel` know no other's runs.
  explicit StoredRuns(const gate::Journal& journal, std::optional<std::string> tenant = {})
      : journal_(&journal), tenant_(std::move(tenant)) {}

  // Newest first, from the one after `after_id`. An empty `status` selects all.
  std::vector<Entry> list(const std::string& status, const std::string& after_id,
                          std::size_t limit) const;
  Entry get(const std::string& id) const;
  // Cancels its approvals too.
  Json cancel(const std::string& id) const;

  // Records a server's run as running, before its first attempt.
  void enrol(const std::string& id, const std::string& tenant, const Json& metadata,
             const Json& notes) const;
  // Ends a server's run whose attempt has not done so, or adds to one that was cancelled.
  void settle(const std::string& id, Progress progress) const;

  // `times` is how often it has been saved, this time included. With no `expires_at`, it is kept
  // until its approvals expire. Returns when it expires.
  std::int64_t save(const std::string& id, std::uint32_t times, const Progress& progress,
                    const Json& state, std::optional<std::int64_t> expires_at) const;

  // The state of a run that is waiting, as of its save number `times` or else its last.
  Json load(const std::string& id, std::optional<std::uint32_t> times) const;

  // Succeeds once for each save. `times` is 0 for a run that was suspended without a store.
  void claim(const std::string& id, std::uint32_t times) const;
  void give_back(const std::string& id) const;

  // Also for a run that was never saved, whose approvals must not wait for it.
  void finish(const std::string& id, const Progress& progress) const;

 private:
  store::RunRecord find(store::Reader& reader, const std::string& id) const;

  const gate::Journal* journal_;
  std::optional<std::string> tenant_;
};

}  // namespace mantlet::run
