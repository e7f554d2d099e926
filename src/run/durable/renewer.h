#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/clock.h"
#include "run/durable/lease.h"

namespace mantlet::run {

// Renews leases for as long as they live. It has a thread of its own, so that a host function which
// blocks its event loop does not cost the application its runs.
class Renewer {
 public:
  void add(const std::shared_ptr<const Lease>& lease);

 private:
  struct Entry {
    std::weak_ptr<const Lease> lease;
    base::Instant due;
  };

  void work(const std::stop_token& stop);
  std::vector<std::shared_ptr<const Lease>> take_due();

  std::mutex mutex_;
  std::condition_variable_any added_;
  std::vector<Entry> entries_;
  // Started by the first lease.
  std::jthread thread_;
};

}  // namespace mantlet::run
