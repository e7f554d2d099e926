#include "store/sql/sql_store.h"

#include <algorithm>
#include <utility>

namespace mantlet::store {
namespace {

// Each sweep may erase several times as many cells as were written since the last.
constexpr std::int64_t kCellsBetweenSweeps = 32;
constexpr std::int64_t kSweepFactor = 4;

}  // namespace

// The first sweep is due at once, so that short-lived processes do their share.
SqlStore::SqlStore()
    : queue_(std::bind_front(&SqlStore::commit, this)), unswept_cells_(kCellsBetweenSweeps) {}

void SqlStore::read(const std::function<void(Reader&)>& work) {
  if (is_writing_here()) return work(*tables_);
  read_apart(work);
}

void SqlStore::write(Durability durability, const std::function<void(Transaction&)>& work) {
  if (is_writing_here()) return transact_part([&] { work(*tables_); });
  queue_.write(durability, work);
}

void SqlStore::commit(std::span<Write* const> group) {
  transact(std::ranges::max(group, {}, &Write::durability)->durability, [&](Tables& tables) {
    tables_ = &tables;
    writer_ = std::this_thread::get_id();
    const auto leave = [](SqlStore* store) { store->writer_ = std::thread::id(); };
    const std::unique_ptr<SqlStore, decltype(leave)> writing(this);
    if (group.size() == 1) {
      group.front()->work(tables);
    } else {
      std::ranges::for_each(group, std::bind_front(&SqlStore::write_part, this));
    }
    sweep_if_due();
  });
}

void SqlStore::write_part(Write* write) {
  try {
    transact_part([&] { write->work(*tables_); });
  } catch (...) {
    write->failure = std::current_exception();
  }
}

void SqlStore::sweep_if_due() {
  if (tables_->cells_written() == 0) return;
  unswept_cells_ += tables_->cells_written();
  if (unswept_cells_ < kCellsBetweenSweeps) return;
  tables_->erase_expired_cells(kSweepFactor * std::exchange(unswept_cells_, 0));
}

}  // namespace mantlet::store
