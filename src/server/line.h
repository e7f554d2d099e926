#pragma once

#include <sys/socket.h>

#include <atomic>
#include <stop_token>

#include "base/clock.h"
#include "base/descriptor.h"

namespace mantlet::server {

// What a connection's thread and the acceptor both know of it.
class Line {
 public:
  // From the cheapest to hang up on.
  enum class Phase { BetweenRequests, Anonymous, Authenticated, HungUp };

  // The acceptor's.
  enum class Stage { Serving, LastRequests, Draining };

  Line(base::Descriptor socket, std::stop_token server_stop, const std::atomic<Stage>& stage)
      : socket_(std::move(socket)), server_stop_(std::move(server_stop)), stage_(stage) {}

  int socket() const { return socket_.get(); }
  bool keeps_alive() const { return stage_ == Stage::Serving; }
  bool is_draining() const { return stage_ == Stage::Draining; }
  std::stop_token server_stop() const { return server_stop_; }
  std::stop_token stop() const { return stop_.get_token(); }
  void request_stop() { stop_.request_stop(); }

  Phase phase() const { return phase_; }
  base::Instant since() const { return since_; }

  // Returns false if the acceptor has hung up.
  bool enter(Phase next) {
    since_ = base::now();
    return change_unless_above(Phase::Authenticated, next);
  }

  // Returns false if the line is in a phase after `latest`.
  bool hang_up(Phase latest) {
    if (!change_unless_above(latest, Phase::HungUp)) return false;
    ::shutdown(socket(), SHUT_RDWR);
    return true;
  }

 private:
  bool change_unless_above(Phase latest, Phase next) {
    Phase seen = phase_;
    while (seen <= latest) {
      if (phase_.compare_exchange_weak(seen, next)) return true;
    }
    return false;
  }

  base::Descriptor socket_;
  std::stop_token server_stop_;
  const std::atomic<Stage>& stage_;
  std::stop_source stop_;
  std::atomic<Phase> phase_ = Phase::BetweenRequests;
  std::atomic<base::Instant> since_ = base::now();
};

}  // namespace mantlet::server
