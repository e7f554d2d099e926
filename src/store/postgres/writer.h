// A process's writes. Each holds the write lock, and is synced before it returns: a database that
// restarts must forget nothing that anybody was told.

#pragma once

#include "store/postgres/pool.h"
#include "store/postgres/writing_tables.h"

namespace mantlet::store::postgres {

// The cells that hold the writers' receipts have keys that start with this.
inline constexpr std::string_view kReceiptPrefix = "receipt:v1:";

// For one thread at a time.
class Writer {
 public:
  explicit Writer(const std::string& url);

  // Throws InDoubt, or else has committed all or nothing.
  void transact(const std::function<void(Tables&)>& work);
  // Within `transact`.
  void transact_part(const std::function<void()>& work) { tables_->write_part(work); }

  void before_fork() { pool_.before_fork(); }
  void after_fork(bool is_child);

 private:
  void try_to_transact(Connection& connection, const std::function<void(Tables&)>& work);
  CellChange next_receipt();
  // Whether a commit that got no answer went through. Throws InDoubt if it cannot look.
  bool finds_receipt(const DatabaseFailure& loss);

  Pool pool_;
  Recollection recollection_;
  WritingTables* tables_ = nullptr;

  std::string receipt_key_;
  std::int64_t commits_ = 0;
  // While a commit has been sent and not answered.
  std::optional<base::Instant> committing_since_;
};

}  // namespace mantlet::store::postgres
