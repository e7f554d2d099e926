// Runs programs for one thread of a front end. It never blocks and calls nobody back:
//
//   while (busy) { wait until descriptor() is readable; poll(); carry out every next_effect(); }
//
// Call `poll` also after feeding it anything.

#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "run/admission.h"
#include "run/background.h"
#include "run/effects.h"
#include "run/request.h"
#include "run/schedule.h"
#include "run/workers/pool.h"

namespace mantlet::run {

class Attempt;

class Engine {
 public:
  // `worker_program` is the path of mantlet-worker. For `memory_budget`, see Admission.
  Engine(std::string worker_program, std::uint64_t memory_budget);
  ~Engine();

  int descriptor() const { return poller_.descriptor(); }
  void set_max_workers(std::optional<std::uint32_t> cap) { admission_.set_cap(cap); }

  // Throws std::invalid_argument for a mistake of the caller's. Any other failure is an effect.
  RunId start(Request request);

  // Those that follow do nothing to a run that has ended.

  void answer(RunId run, std::uint32_t call_index, Answer answer);

  // The answers to DecodeToken, CommitToken and EncodeState. A token with no size counts as 0.
  void decoded(RunId run, const std::string& state_json);
  void committed(RunId run);
  void encoded(RunId run, std::size_t token_bytes);

  base::Milliseconds time_left(RunId run) const;

  // Kills the run's worker at once. The run emits no Ended, and the caller ignores its effects.
  void cancel(RunId run);

  // Fails the run with `why`, unless it is ending already. With a lease_lost_error, a durable run
  // is left for another process to go on with.
  void stop(RunId run, Error why);

  // Does whatever can be done without waiting. Returns false if nothing had happened.
  bool poll();

  std::optional<Effect> next_effect();

 private:
  template <typename Step>
  void advance(RunId run, Step step);
  void take_sequels();
  void start_admitted();
  void hand_out_workers();
  void flush();

  Poller poller_;
  Pool pool_;
  Background background_;
  Poller::Watch background_watch_;
  Admission admission_;
  std::deque<Effect> effects_;
  std::map<RunId, std::unique_ptr<Attempt>> attempts_;
  Schedule<RunId> wakes_;
  std::set<RunId> awaiting_worker_;
  // Runs that may have frames to send. Those of one turn go together.
  std::set<RunId> unflushed_;
};

}  // namespace mantlet::run
