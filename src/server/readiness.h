// Whether a load balancer should send requests here. The store is asked on a thread of its own, so
// that a silent database holds up no probe, and one answer serves all who ask meanwhile.

#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/clock.h"
#include "cluster/membership.h"
#include "store/store.h"

namespace mantlet::server {

// Safe to share between threads.
class Readiness {
 public:
  // `membership` may be null.
  Readiness(store::Store& store, const cluster::Membership* membership)
      : store_(store), membership_(membership) {}

  // Throws Error, with the cause, unless the server is ready.
  void check();
  void note_stopping();

 private:
  std::optional<std::string> find_trouble() const;
  void probe();

  store::Store& store_;
  const cluster::Membership* membership_;
  std::mutex mutex_;
  std::condition_variable answered_;
  bool is_stopping_ = false;
  bool is_probing_ = false;
  // While probing, when the answer is overdue. Otherwise, when it is stale.
  base::Instant until_;
  std::optional<std::string> trouble_;
  std::jthread prober_;
};

}  // namespace mantlet::server
