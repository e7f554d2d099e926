#pragma once

#include <cstdint>
#include <future>
#include <mutex>

#include "base/clock.h"
#include "store/store.h"
#include "telemetry/metrics.h"

namespace mantlet::telemetry {

// Counts what the store holds, for every process that shares it. The counting is done on another
// thread, so that a scrape need not wait for a store that hangs. Safe to share between threads.
class Census {
 public:
  explicit Census(store::Store& store) : store_(store) {}

  // Without an answer from the store, it writes only `mantlet_store_up`.
  void write(Exposition& out);

 private:
  struct Counts {
    bool is_known = false;
    std::int64_t running_runs = 0;
    std::int64_t waiting_runs = 0;
    std::int64_t approvals = 0;
    std::int64_t unknown_outcomes = 0;
    std::int64_t running_sandboxes = 0;
    std::int64_t hibernated_sandboxes = 0;
    base::Instant fresh_until;
  };

  static Counts count(store::Store& store);
  std::shared_future<Counts> latest();

  store::Store& store_;
  std::mutex mutex_;
  std::shared_future<Counts> counts_;
};

}  // namespace mantlet::telemetry
