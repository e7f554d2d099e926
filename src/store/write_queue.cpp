#include "store/write_queue.h"

#include <ranges>
#include <vector>

namespace mantlet::store {
namespace {

// Other processes wait for the whole group.
constexpr std::size_t kMaxGroup = 128;

}  // namespace

void WriteQueue::write(Durability durability, const std::function<void(Transaction&)>& work) {
  Write mine{durability, work};
  std::unique_lock lock(mutex_);
  line_.push_back(&mine);
  mine.turn.wait(lock, [&] { return mine.is_done || line_.front() == &mine; });
  if (!mine.is_done) lead(lock);
  if (mine.failure) std::rethrow_exception(mine.failure);
}

void WriteQueue::lead(std::unique_lock<std::mutex>& lock) {
  const std::vector<Write*> group(std::from_range, line_ | std::views::take(kMaxGroup));
  lock.unlock();
  std::exception_ptr failure;
  try {
    commit_(group);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  for (Write* write : group) {
    line_.pop_front();
    // A write's own failure may rest on what another wrote, which is now undone.
    if (failure) write->failure = failure;
    write->is_done = true;
    write->turn.notify_one();
  }
  if (!line_.empty()) line_.front()->turn.notify_one();
}

void WriteQueue::after_fork(bool is_child) {
  if (is_child) line_.clear();
  mutex_.unlock();
}

}  // namespace mantlet::store
