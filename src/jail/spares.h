// Building a jail and taking it down cost more than starting a program. While an application keeps
// launching with one plan, both are done on a thread of their own. No jail is ever used twice.

#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "jail/cell.h"

namespace mantlet::jail {

// Safe to share between threads.
class Spares {
 public:
  explicit Spares(std::string jailer) : jailer_(std::move(jailer)) {}

  // A cell that was started ahead with this plan, or null.
  std::unique_ptr<Cell> take(const Order& plan);

  // Takes a cell whose program has ended.
  void retire(std::unique_ptr<Cell> cell);

 private:
  struct Spare {
    bool is_sound() const;

    // Signals any change to the host's mounts, which a jail does not follow.
    base::Descriptor mount_table;
    std::unique_ptr<Cell> cell;
  };

  void discard_all();
  void build_one(std::unique_lock<std::mutex>& lock);
  void work(const std::stop_token& stop);

  std::string jailer_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  // The last plan, with the credentials that it was asked under.
  std::string key_;
  // Present once that plan has been asked for twice in a row.
  std::optional<Order> wanted_;
  std::deque<Spare> ready_;
  std::vector<std::unique_ptr<Cell>> retired_;
  // Started when first needed.
  std::jthread thread_;
};

}  // namespace mantlet::jail
