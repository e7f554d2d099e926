// The host's side of the conversation with one worker. It does no I/O.
//
// A program takes one event at a time, in the order sent, and only when it has nothing else to do.
// So its behaviour depends on that order alone, and a replay sends all recorded events at once.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "run/calls.h"
#include "run/console.h"
#include "run/timers.h"

namespace mantlet::run {

struct Suspended {};

// Its functions throw Error when the run must fail, and std::invalid_argument for a message that
// no sound worker would send.
class Execution {
 public:
  using Ending = std::variant<Completed, Suspended, Failed>;

  // `diary` is null unless the run is guarded.
  Execution(const Request& request, Ledger& ledger, Decisions decisions, const Outlet& outlet,
            Diary* diary);

  // Begins with the program and its replay. It may be called again for another worker, as long as
  // nothing has been received.
  void open();

  // The frames that are ready for the worker.
  std::string take_output() { return std::exchange(output_, {}); }

  void receive(wire::FromGuest message, base::Instant now);
  void answer(std::uint32_t index, Answer answer);
  void fire_timers(base::Instant now);
  base::Instant next_timer() const { return timers_may_fire() ? timers_.next_due() : base::kNever; }

  // While the worker leaves its frames unread, no call starts and no timer fires. Otherwise a
  // program could make the host hoard replies and events.
  void set_backlogged(bool backlogged) { calls_.hold(backlogged); }

  // False once the program has returned, although its calls may still be running.
  bool needs_worker() const { return !result_; }

  // How the attempt ends, if nothing more can happen in it.
  std::optional<Ending> take_ending();

  bool awaits_answer(std::uint32_t index) const { return calls_.awaits_answer(index); }
  std::uint32_t calls_made() const { return calls_.made(); }
  bool replay_is_complete() const { return calls_.replay_is_complete(); }
  std::vector<Interruption> interruptions() const { return calls_.interruptions(); }

 private:
  void settle(std::uint32_t index, Answer answer);
  bool timers_may_fire() const;
  Settlement next_settlement();
  void count_recorded_bytes(std::size_t bytes);
  Failed failure_from(const wire::Threw& thrown) const;
  Error error_from(const wire::GaveUp& gave_up) const;

  const Request& request_;
  Ledger& ledger_;
  Diary* diary_;
  Calls calls_;
  Timers timers_;
  Console console_;
  std::string output_;
  std::uint32_t events_sent_ = 0;
  std::optional<std::uint32_t> idle_after_events_;
  std::size_t recorded_bytes_ = 0;
  std::optional<std::string> result_;
  std::optional<Failed> failure_;
};

}  // namespace mantlet::run
