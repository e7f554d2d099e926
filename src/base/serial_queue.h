#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace mantlet::base {

using Job = std::move_only_function<void()>;

// Does jobs in order, on a thread of its own. A job must not throw, nor own its queue. Dropping the
// queue finishes the jobs that it has.
class SerialQueue {
 public:
  void post(Job job);

 private:
  void work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<Job> jobs_;
  // Started by the first job.
  std::jthread thread_;
};

}  // namespace mantlet::base
