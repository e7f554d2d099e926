// One attempt of a run, from its request to its Ended effect. Its phases, of which a first attempt
// skips the second and third:
//
//   queued → decoding the token → committing it → awaiting a worker → executing → encoding a token
//
// A guarded attempt also loads, claims and saves its run in those phases, and ends by closing. A
// durable run's first attempt commits its enrolment.

#pragma once

#include <optional>
#include <string>

#include "run/execution.h"
#include "run/guard/keeper.h"
#include "run/guard/passage.h"
#include "run/workers/connection.h"

namespace mantlet::run {

// Its functions throw Error when the run must fail, for the owner to pass to `fail`.
class Attempt {
 public:
  Attempt(Request request, Outlet outlet, Background& background);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  const Limits& limits() const { return request_.limits; }
  bool awaits_worker() const { return phase_ == Phase::AwaitingWorker; }
  bool has_ended() const { return phase_ == Phase::Ended; }
  base::Instant deadline() const { return deadline_; }
  // When `check_clock` next has something to do.
  base::Instant next_wake() const;

  // What can be refused before admission.
  void check_feasible() const;
  // Puts a new durable run in the store, while it waits for admission.
  void enrol();
  void begin();
  void attach(Worker worker, const Poller& poller);

  // See Engine.
  void answer(std::uint32_t index, Answer answer);
  void decoded(const std::string& state_json);
  void committed();
  void encoded(std::size_t token_bytes);

  void check_clock();
  void read_worker();
  void write_worker();

  void fail(Error error);
  void stop(Error why);

 private:
  enum class Phase {
    Queued,
    Decoding,
    Committing,
    AwaitingWorker,
    Executing,
    Encoding,
    Closing,
    Ended
  };
  enum class Source { Own, ExternalCodec };

  void begin_ledger();
  void check_codec() const;
  void open_token();
  void load(const Reference& reference);
  void restore(const Json& state, Source source);
  void prepare_execution(Decisions decisions);
  void settle(std::uint32_t index, Answer answer);
  void take_messages();
  void end_if_done();
  void suspend();
  void hand_over(Json contents, std::optional<std::int64_t> stored_until);
  void end(Ended::Outcome outcome);
  void close(Ended ended);
  void announce(Ended ended);

  Request request_;
  Outlet outlet_;
  Background& background_;
  base::Instant deadline_;
  Phase phase_ = Phase::Queued;
  Ledger ledger_;
  // Both only in a guarded attempt.
  std::optional<Keeper> keeper_;
  std::optional<Passage> passage_;
  std::optional<Execution> execution_;
  std::optional<Connection> connection_;
  bool awaits_enrolment_ = false;
  int stillborn_workers_ = 0;
};

}  // namespace mantlet::run
