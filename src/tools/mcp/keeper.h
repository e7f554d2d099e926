// Starts a server when it is first needed, and again when it is lost. One that keeps failing is
// tried ever more rarely.

#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "tools/mcp/session.h"

namespace mantlet::tools {

// Safe to share between threads.
class SessionKeeper {
 public:
  // They are called on the keeper's thread.
  struct Duties {
    std::function<std::shared_ptr<Session>(const std::stop_token&)> start;
    // After any start of which somebody may not know.
    std::function<void()> announce;
    std::function<void()> after_end;
  };

  SessionKeeper(const McpSettings& settings, const McpSite& site, Duties duties)
      : settings_(settings), site_(site), duties_(std::move(duties)) {}

  // These return at once.
  void warm_up();
  void note_loss();
  // It has answered a call, so its earlier failures are forgiven.
  void note_success() { failures_ = 0; }
  void begin_to_end();
  // Null if it is not running.
  std::shared_ptr<Session> current() const;

  // Throws why it did not start.
  std::shared_ptr<Session> await(const std::stop_token& stop, base::Instant deadline);
  void await_end();

 private:
  using Lock = std::unique_lock<std::mutex>;

  void want();
  void keep(const std::stop_token& stop);
  void start(Lock& lock, const std::stop_token& stop);
  void retire(Lock& lock);
  void back_off();

  const McpSettings& settings_;
  const McpSite& site_;
  Duties duties_;
  std::atomic<int> failures_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::shared_ptr<Session> session_;
  bool is_wanted_ = false;
  bool is_ending_ = false;
  // Whether somebody has gone away without what it offers now.
  bool was_missed_ = false;
  std::uint64_t attempts_ = 0;
  base::Instant next_start_;
  // Of the last attempt.
  std::exception_ptr failure_;
  // If so, a list of all servers' tools does not wait for the next one.
  bool is_slow_to_retry_ = false;
  std::jthread thread_;
};

}  // namespace mantlet::tools
