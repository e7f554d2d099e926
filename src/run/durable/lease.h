// One process at a time advances a stored run. The store names it, and each of its commits checks
// that. Another may take the run once the lease has lapsed, or its holder has died.

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "gate/journal.h"

namespace mantlet::run {

// One attempt's lease. Its functions throw store::Unavailable. Once it is destroyed, a run that it
// has not released is abandoned.
class Lease {
 public:
  Lease(std::shared_ptr<const gate::Journal> journal, std::string run_id, std::int64_t life_ms);

  const gate::Journal& journal() const { return *journal_; }
  const std::string& run_id() const { return run_id_; }
  std::int64_t life_ms() const { return life_ms_; }

  // Whoever had it loses it.
  void take(store::Transaction& transaction);
  // One that has lapsed still counts until another takes it, so that a stall alone loses no result.
  bool is_held(store::Reader& reader) const;
  // These two do nothing unless it is held. The first gives the new end, or 0.
  std::int64_t renew(store::Transaction& transaction) const;
  void let_lapse(store::Transaction& transaction) const;

  // Once the renewal has been committed.
  void note_renewal(std::int64_t until) const { until_ = until; }
  // By its last renewal, with no look at the store. If so, another may have the run by now.
  bool has_lapsed() const;

  // After a commit has failed. A later step would leave a gap in the run's history.
  void give_up() { was_given_up_ = true; }
  bool was_given_up() const { return was_given_up_; }

 private:
  void write(store::Transaction& transaction, std::int64_t until) const;

  std::shared_ptr<const gate::Journal> journal_;
  std::string run_id_;
  std::int64_t life_ms_;
  std::int64_t token_;
  std::unique_ptr<store::Hold> sign_of_life_;
  mutable std::atomic<std::int64_t> until_ = 0;
  std::atomic<bool> was_given_up_ = false;
};

// These two are for any process.
bool is_abandoned(store::Store& store, store::Reader& reader, const std::string& run_id);
void end_lease(store::Transaction& transaction, const std::string& run_id);

}  // namespace mantlet::run
