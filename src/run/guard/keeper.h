// Keeps one attempt's run in the store. Each operation happens in the background, and then calls
// `then`. An attempt that has enrolled or claimed its run holds the lease, and records its steps.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/clock.h"
#include "run/background.h"
#include "run/durable/diary.h"
#include "run/durable/transitions.h"
#include "run/ledger.h"
#include "run/request.h"

namespace mantlet::run {

// What a guarded run's token holds in place of its state.
struct Reference {
  // Returns nothing for a state.
  static std::optional<Reference> read(const Json& token_contents);
  Json to_json() const;

  std::string id;
  // Absent for the latest.
  std::optional<std::uint32_t> times_stored;
};

class Keeper {
 public:
  // Work at the gate, which adds what it has done to `entries`. They are null if no steps are
  // recorded. Otherwise it may be called again.
  using Step = std::move_only_function<Sequel(Json::Array* entries)>;

  // A resume by id completes `request` from the store.
  Keeper(Request& request, Ledger& ledger, RunId run, Background& background);
  Keeper(const Keeper&) = delete;
  ~Keeper();

  Diary& diary() { return diary_; }
  bool records_steps() const { return lease_ != nullptr; }
  // Null unless it records steps.
  std::shared_ptr<const Lease> lease() const { return lease_; }

  void enrol(std::function<void()> then);

  void load(const Reference& reference, std::function<void(const Json& state)> then);
  // For a ledger that has just been read from that state. Returns whether the run was abandoned.
  bool catch_up();
  void claim(std::function<void()> then);

  // INVARIANT: a step and its entries are committed together, under the lease, before its sequel.
  // `groundwork` is a Commit's, and is left out if there are no steps.
  void queue(Step step, base::Job groundwork = {});

  void save(const Interrupted& outcome, std::function<void(std::int64_t expires_at)> then);

  // From here on, an attempt that fails has used up its token. Before, the run can be resumed
  // again.
  void note_call() { has_made_calls_ = true; }
  // From here on, an abandoned run that fails is at its end.
  void note_replay_is_complete() { has_replayed_ = true; }

  void finish(const Ended::Outcome& outcome, std::function<void()> then);

 private:
  // In what state the attempt has found its run.
  enum class Origin { Unstored, Enrolled, Waiting, Abandoned };

  void complete_request(const Json& stored);
  std::shared_ptr<Lease> new_lease() const;
  void take_lease(Origin origin, Commit::Work work);
  Json::Array take_entries();
  Snapshot snapshot(Progress progress);
  std::optional<Usage> usage() const;

  // With no `outcome`, it was cancelled.
  void leave(const Ended::Outcome* outcome, std::function<void()> then);
  void leave_unstored(std::function<void()> then);
  void leave_unfinished(std::function<void()> then);
  void leave_ended(const Ended::Outcome* outcome, std::function<void()> then);

  Request& request_;
  Ledger& ledger_;
  RunId run_;
  Background& background_;
  Diary diary_{ledger_};
  Origin origin_ = Origin::Unstored;
  std::shared_ptr<Lease> lease_;
  std::optional<Saved::Remains> remains_;
  // For the attempt's first step.
  Json::Array opening_;
  base::Instant started_ = base::now();
  bool has_made_calls_ = false;
  bool has_replayed_ = false;
  bool has_saved_ = false;
  bool has_left_ = false;
};

}  // namespace mantlet::run
