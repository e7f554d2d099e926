// Sends one endpoint's deliveries. Its threads are its own, and none holds the store while it waits
// for the network, so a slow endpoint delays nothing else.

#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "webhooks/queue.h"

namespace mantlet::webhooks {

// Safe to share between threads. What it is given must outlive it.
class Courier {
 public:
  Courier(const Endpoint& endpoint, const gate::Journal& journal, const Observers& observers);

  const Queue& queue() const { return queue_; }

  // Spares a new delivery the wait for the next look at the store.
  void wake();

  // It does not wait. The destructor does, for a second at most.
  void stop() { thread_.request_stop(); }

 private:
  struct Flight {
    std::string delivery_id;
    std::optional<Attempt> attempt;
    std::jthread thread;
  };

  void work(const std::stop_token& stop);
  // Returns how long there is nothing to do.
  base::Milliseconds step();
  void launch(Delivery delivery);
  // Moves the attempts that have ended to `unrecorded_`.
  void collect();
  void warn_of(const Attempt& failure);
  void wind_up();

  const Endpoint& endpoint_;
  const gate::Journal& journal_;
  const Observers& observers_;
  Queue queue_;
  net::Client client_;

  // These are the courier's thread's alone.
  std::vector<Attempt> unrecorded_;
  base::Instant renew_at_;
  bool is_failing_ = false;
  base::Instant quiet_until_;

  // It guards `is_woken_` and each flight's `attempt`.
  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool is_woken_ = false;
  std::list<Flight> flights_;
  std::jthread thread_;
};

}  // namespace mantlet::webhooks
