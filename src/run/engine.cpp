#include "run/engine.h"

#include <atomic>

#include "run/attempt.h"
#include "run/errors.h"

namespace mantlet::run {
namespace {

// Runs are watched under their ids, which start at 1.
constexpr std::uint64_t kZygoteKey = 0;
constexpr std::uint64_t kBackgroundKey = Poller::kAlarm - 1;

std::atomic<RunId> runs_started = 0;

}  // namespace

Engine::Engine(std::string worker_program, std::uint64_t memory_budget)
    : pool_(std::move(worker_program), poller_, kZygoteKey),
      background_watch_(poller_, background_.descriptor(), kBackgroundKey),
      admission_(memory_budget) {}

Engine::~Engine() = default;

// INVARIANT: whatever happens to a run passes through here, so its deadline is checked first and
// its failure touches no other run.
template <typename Step>
void Engine::advance(RunId run, Step step) {
  const auto found = attempts_.find(run);
  if (found == attempts_.end()) return;
  Attempt& attempt = *found->second;
  try {
    if (base::now() >= attempt.deadline()) throw timeout_error(attempt.limits().timeout_ms);
    step(attempt);
  } catch (const Error& error) {
    attempt.fail(error);
  } catch (const std::exception& problem) {
    attempt.fail(Error(problem.what()));
  }
  if (attempt.has_ended()) {
    cancel(run);
    return;
  }
  wakes_.set(run, attempt.next_wake());
  unflushed_.insert(run);
  if (attempt.awaits_worker()) {
    awaiting_worker_.insert(run);
  } else {
    awaiting_worker_.erase(run);
  }
}

void Engine::cancel(RunId run) {
  if (attempts_.erase(run) == 0) return;
  admission_.leave(run);
  wakes_.set(run, base::kNever);
  awaiting_worker_.erase(run);
}

void Engine::stop(RunId run, Error why) {
  advance(run, [&](Attempt& attempt) { attempt.stop(std::move(why)); });
}

RunId Engine::start(Request request) {
  request.declare_configured_tools();
  request.check();
  const RunId run = ++runs_started;
  attempts_[run] =
      std::make_unique<Attempt>(std::move(request), Outlet(run, effects_), background_);
  advance(run, [&](Attempt& attempt) {
    attempt.check_feasible();
    admission_.enter(run, attempt.limits().memory_limit_bytes);
    attempt.enrol();
  });
  return run;
}

void Engine::answer(RunId run, std::uint32_t call_index, Answer answer) {
  advance(run, [&](Attempt& attempt) { attempt.answer(call_index, std::move(answer)); });
}

void Engine::decoded(RunId run, const std::string& state_json) {
  advance(run, [&](Attempt& attempt) { attempt.decoded(state_json); });
}

void Engine::committed(RunId run) {
  advance(run, [](Attempt& attempt) { attempt.committed(); });
}

void Engine::encoded(RunId run, std::size_t token_bytes) {
  advance(run, [&](Attempt& attempt) { attempt.encoded(token_bytes); });
}

base::Milliseconds Engine::time_left(RunId run) const {
  const auto found = attempts_.find(run);
  if (found == attempts_.end()) return {};
  return std::chrono::floor<base::Milliseconds>(found->second->deadline() - base::now());
}

bool Engine::poll() {
  flush();
  const auto events = poller_.ready();
  for (const epoll_event& event : events) {
    if (event.data.u64 == kZygoteKey) {
      pool_.receive();
    } else if (event.data.u64 == kBackgroundKey) {
      take_sequels();
    } else {
      advance(event.data.u64, [](Attempt& attempt) { attempt.read_worker(); });
    }
  }
  const base::Instant now = base::now();
  while (const auto run = wakes_.take_due(now)) {
    advance(*run, [](Attempt& attempt) { attempt.check_clock(); });
  }
  start_admitted();
  hand_out_workers();
  flush();
  poller_.wake_by(wakes_.earliest());
  return !events.empty();
}

void Engine::take_sequels() {
  for (Done& done : background_.take_done()) {
    advance(done.run, [&](Attempt&) { done.sequel(); });
  }
}

void Engine::start_admitted() {
  while (const auto run = admission_.admit()) {
    advance(*run, [](Attempt& attempt) { attempt.begin(); });
  }
}

void Engine::hand_out_workers() {
  // A spare that could not be made fails nobody.
  std::optional<std::string> problem = pool_.take_problem();
  if (awaiting_worker_.empty()) return;

  while (!awaiting_worker_.empty()) {
    std::optional<Worker> worker = pool_.take();
    if (!worker) break;
    const RunId run = awaiting_worker_.extract(awaiting_worker_.begin()).value();
    advance(run, [&](Attempt& attempt) { attempt.attach(std::move(*worker), poller_); });
  }
  if (!problem) {
    pool_.order(awaiting_worker_.size());
    problem = pool_.take_problem();
  }
  if (!problem) return;
  for (const RunId run : std::exchange(awaiting_worker_, {})) {
    advance(run, [&](Attempt&) { throw worker_unavailable_error(*problem); });
  }
  // Their places are free for the queue.
  poller_.wake_by(base::now());
}

void Engine::flush() {
  for (const RunId run : std::exchange(unflushed_, {})) {
    advance(run, [](Attempt& attempt) { attempt.write_worker(); });
  }
  unflushed_.clear();
}

std::optional<Effect> Engine::next_effect() {
  if (effects_.empty()) return std::nullopt;
  Effect effect = std::move(effects_.front());
  effects_.pop_front();
  return effect;
}

}  // namespace mantlet::run
