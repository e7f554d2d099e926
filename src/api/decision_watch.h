#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <thread>

#include "store/store.h"

namespace mantlet::api {

// Follows the audit log, to learn of the approvals that any process decides from now on.
class DecisionWatch {
 public:
  // Takes the approval's `runId`. It is called on the watch's thread, and must not throw.
  using OnDecision = std::function<void(const std::string& run_id)>;

  DecisionWatch(store::Store& store, OnDecision on_decision);

 private:
  void work(const std::stop_token& stop);
  void read_new_entries();

  store::Store& store_;
  OnDecision on_decision_;
  std::int64_t seen_;
  std::jthread thread_;
};

}  // namespace mantlet::api
