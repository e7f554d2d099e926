#include "tools/mcp/keeper.h"

#include <algorithm>

namespace mantlet::tools {
namespace {

constexpr base::Milliseconds kFirstRestartPause{100};
constexpr base::Milliseconds kLongestRestartPause{30'000};
// A caller sits out a pause up to this long, and is told of the failure otherwise.
constexpr base::Milliseconds kBearablePause{2'000};
// After so many failures in a row, it is started only when it is needed.
constexpr int kMaxUnaskedStarts = 8;

}  // namespace

void SessionKeeper::warm_up() {
  const Lock lock(mutex_);
  if (!session_) want();
}

void SessionKeeper::note_loss() {
  const Lock lock(mutex_);
  changed_.notify_all();
}

std::shared_ptr<Session> SessionKeeper::current() const {
  const Lock lock(mutex_);
  return session_;
}

void SessionKeeper::begin_to_end() {
  Lock lock(mutex_);
  is_ending_ = true;
  changed_.notify_all();
  lock.unlock();
  thread_.request_stop();
}

void SessionKeeper::await_end() {
  if (thread_.joinable()) thread_.join();
}

void SessionKeeper::want() {
  if (is_ending_) return;
  is_wanted_ = true;
  // The pauses spare this machine the cost of a process. A request costs little.
  if (settings_.endpoint() != nullptr) next_start_ = {};
  if (!thread_.joinable()) thread_ = std::jthread(std::bind_front(&SessionKeeper::keep, this));
  changed_.notify_all();
}

std::shared_ptr<Session> SessionKeeper::await(const std::stop_token& stop, base::Instant deadline) {
  Lock lock(mutex_);
  if (session_ && !session_->is_lost()) return session_;
  want();
  const bool would_wait_long =
      next_start_ > base::now() + kBearablePause || (is_slow_to_retry_ && deadline != base::kNever);
  const std::uint64_t earlier = attempts_;
  if (!would_wait_long) {
    changed_.wait_until(lock, stop, waitable(deadline),
                        [&] { return attempts_ > earlier || is_ending_; });
  }
  if (attempts_ > earlier && session_) return session_;

  was_missed_ = true;
  if (stop.stop_requested()) throw cancelled_error();
  if (is_ending_) throw server_error(settings_.id, "has been shut down.", kMcpUnavailable);
  if (attempts_ == earlier && !would_wait_long) {
    throw server_error(settings_.id, "is still starting.", "mcp.starting");
  }
  if (failure_) std::rethrow_exception(failure_);
  throw server_error(settings_.id, "keeps failing, and is restarted after a pause.",
                     kMcpUnavailable);
}

void SessionKeeper::keep(const std::stop_token& stop) {
  Lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return is_wanted_; })) {
    const base::Instant planned = next_start_;
    changed_.wait_until(lock, stop, planned, [&] { return next_start_ != planned; });
    if (stop.stop_requested()) return;
    start(lock, stop);
    if (session_) {
      const base::Instant started = base::now();
      changed_.wait(lock, stop, [&] { return session_->is_lost(); });
      if (base::now() - started > kLongestRestartPause) failures_ = 0;
      back_off();
      retire(lock);
    }
  }
}

void SessionKeeper::start(Lock& lock, const std::stop_token& stop) {
  lock.unlock();
  std::shared_ptr<Session> session;
  std::exception_ptr failure;
  std::string code;
  try {
    session = duties_.start(stop);
  } catch (const std::exception& problem) {
    failure = std::current_exception();
    if (const auto* error = dynamic_cast<const Error*>(&problem)) code = error->code;
    // The server's own lines have been logged already.
    const std::string_view message = problem.what();
    const std::string_view summary = message.substr(0, message.find(" Its last output:"));
    if (site_.retries && !stop.stop_requested() && failures_ == 0) site_.log(settings_.id, summary);
    duties_.after_end();
  }

  lock.lock();
  session_ = std::move(session);
  failure_ = failure;
  is_slow_to_retry_ = failure && (settings_.endpoint() == nullptr || code == kMcpTimeout);
  ++attempts_;
  changed_.notify_all();
  if (failure) {
    back_off();
    // What is no Error, such as a sign-in, does not pass with time.
    if (code.empty() || !site_.retries) is_wanted_ = false;
    return;
  }
  is_wanted_ = false;
  if (attempts_ == 1 && !was_missed_) return;
  lock.unlock();
  duties_.announce();
  lock.lock();
}

void SessionKeeper::retire(Lock& lock) {
  std::shared_ptr<Session> session = std::exchange(session_, nullptr);
  lock.unlock();
  session->close();
  duties_.after_end();
  session.reset();
  lock.lock();
}

void SessionKeeper::back_off() {
  const int failures = std::min(failures_++, 2 * kMaxUnaskedStarts);
  next_start_ =
      base::now() + std::min(kFirstRestartPause * ((1 << failures) - 1), kLongestRestartPause);
  // A caller may be waiting since the session was lost.
  is_wanted_ = failures < kMaxUnaskedStarts || (session_ && is_wanted_);
}

}  // namespace mantlet::tools
