#include "base/serial_queue.h"

#include <utility>

namespace mantlet::base {

void SerialQueue::post(Job job) {
  {
    const std::lock_guard lock(mutex_);
    // The thread comes first, so that a job whose caller was told of a failure never runs later.
    if (!thread_.joinable())
      thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
    jobs_.push_back(std::move(job));
  }
  posted_.notify_one();
}

void SerialQueue::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [this] { return !jobs_.empty(); })) {
    std::deque<Job> batch = std::exchange(jobs_, {});
    lock.unlock();
    for (; !batch.empty(); batch.pop_front()) {
      batch.front()();
    }
    lock.lock();
  }
}

}  // namespace mantlet::base
