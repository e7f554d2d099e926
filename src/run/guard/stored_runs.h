// The runs that have waited. Each is in one process's hands at a time:
//
//   save → interrupted → claim → running → save again, finish, or give back
//
// Every function blocks, and throws Error or store::Unavailable.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gate/journal.h"

namespace mantlet::run {

class StoredRuns {
 public:
  // What one attempt adds to what people are shown.
  struct Progress {
    // Its `status`, and what goes with that.
    Json::Object view;
    Json::Array console;
  };

  explicit StoredRuns(const gate::Journal& journal) : journal_(&journal) {}

  // Newest first, from the one after `after_id`. An empty `status` selects all.
  Json::Array list(const std::string& status, const std::string& after_id, std::size_t limit) const;
  Json get(const std::string& id) const;
  // Cancels its approvals too.
  Json cancel(const std::string& id) const;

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
  const gate::Journal* journal_;
};

}  // namespace mantlet::run
