// What the stores on SQL databases share: writers are grouped, writes nest, and expired cells go.

#pragma once

#include <atomic>
#include <thread>

#include "store/sql/tables.h"
#include "store/store.h"
#include "store/write_queue.h"

namespace mantlet::store {

class SqlStore : public Store {
 public:
  SqlStore();

  void read(const std::function<void(Reader&)>& work) final;
  void write(Durability durability, const std::function<void(Transaction&)>& work) final;

  // See store/fork.h. The first returns once nothing is in progress or open.
  virtual void before_fork() = 0;
  virtual void after_fork(bool is_child) = 0;

 protected:
  // Outside any write.
  virtual void read_apart(const std::function<void(Reader&)>& work) = 0;
  // For one thread at a time.
  virtual void transact(Durability durability, const std::function<void(Tables&)>& work) = 0;
  // Within `transact`. If `work` throws, only what it did is undone.
  virtual void transact_part(const std::function<void()>& work) = 0;

  WriteQueue& queue() { return queue_; }

 private:
  using Write = WriteQueue::Write;

  bool is_writing_here() const { return writer_ == std::this_thread::get_id(); }
  void commit(std::span<Write* const> group);
  void write_part(Write* write);
  void sweep_if_due();

  WriteQueue queue_;
  std::atomic<std::thread::id> writer_;
  // These two are the writer's.
  Tables* tables_ = nullptr;
  std::int64_t unswept_cells_;
};

// The stores that a fork must wait for. `close` runs while none can begin.
void enrol_for_forks(SqlStore& store);
void withdraw_from_forks(SqlStore& store, const std::function<void()>& close);

}  // namespace mantlet::store
