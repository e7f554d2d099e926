// Lets writers that come together share a commit, and so a sync. The first in line does the work of
// all who are waiting, on its own thread.

#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <span>

#include "store/store.h"

namespace mantlet::store {

class WriteQueue {
 public:
  struct Write {
    Durability durability;
    const std::function<void(Transaction&)>& work;
    std::exception_ptr failure;
    bool is_done = false;
    std::condition_variable turn;
  };

  // It sets the `failure` of a write that fails alone. What it throws fails them all.
  using Commit = std::function<void(std::span<Write* const>)>;

  explicit WriteQueue(Commit commit) : commit_(std::move(commit)) {}

  void write(Durability durability, const std::function<void(Transaction&)>& work);

  // Around a fork. The child has none of the threads that are in line.
  void before_fork() { mutex_.lock(); }
  void after_fork(bool is_child);

 private:
  void lead(std::unique_lock<std::mutex>& lock);

  Commit commit_;
  std::mutex mutex_;
  std::deque<Write*> line_;
};

}  // namespace mantlet::store
