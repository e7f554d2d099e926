// The one path of a program's calls. Each is answered from the ledger or dispatched to the host.

#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "run/durable/diary.h"
#include "run/effects.h"
#include "run/ledger.h"
#include "run/request.h"

namespace mantlet::run {

// The decisions that a resume brings, by the index of the interrupted call. One that is empty
// leaves an approval to the inbox, or stands for a call that a crash left pending.
using Decisions = std::map<std::uint32_t, std::string>;

// Its functions throw Error when the run must fail, and std::invalid_argument for a call that no
// sound worker would make.
class Calls {
 public:
  Calls(const Request& request, Ledger& ledger, Decisions decisions, Outlet outlet, Diary* diary);

  // Takes the program's next call. Returns an answer if no host function is there to give one.
  std::optional<Answer> receive(wire::Call call);

  // Takes the host's answer, and returns the ledger's entry for it.
  LedgerCall& settle(std::uint32_t index, Answer answer);

  // Keeps asynchronous calls in the queue for as long as `held` is true.
  void hold(bool held);
  bool is_held() const { return is_held_; }

  std::uint32_t made() const { return made_; }
  bool replay_is_complete() const { return made_ >= recorded_; }
  bool any_unanswered() const { return !in_flight_.empty() || !queue_.empty(); }
  bool any_interrupted() const { return interrupted_ > 0; }
  bool awaits_answer(std::uint32_t index) const { return in_flight_.contains(index); }
  // A worker that waits for a synchronous call has nothing to say.
  bool blocks_the_program() const;
  // Only an unknown outcome interrupts a synchronous call.
  bool blocks_on_interruption() const;

  std::vector<Interruption> interruptions() const;

 private:
  void match_recorded(const wire::Call& call);
  void check_room_in_flight() const;
  bool is_declared(const LedgerCall& call) const;
  void enqueue(std::uint32_t index);
  void dispatch_queued();
  void dispatch(std::uint32_t index);
  LedgerCall& entry(std::uint32_t index) { return ledger_.calls.at(index - 1); }

  const Request& request_;
  Ledger& ledger_;
  Decisions decisions_;
  Outlet outlet_;
  Diary* diary_;
  std::uint32_t recorded_;
  std::uint32_t made_ = 0;
  std::uint32_t blocking_made_ = 0;
  std::ptrdiff_t interrupted_;
  // The `number` of each call's Dispatch.
  std::vector<std::uint32_t> numbers_;
  std::set<std::uint32_t> in_flight_;
  std::deque<std::uint32_t> queue_;
  std::size_t queued_bytes_ = 0;
  bool is_held_ = false;
};

}  // namespace mantlet::run
