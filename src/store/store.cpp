#include "store/store.h"

#include <filesystem>
#include <mutex>
#include <set>
#include <utility>

#include "store/connection.h"
#include "store/fork.h"
#include "store/schema.h"
#include "store/tables.h"

namespace mantlet::store {
namespace {

// Each sweep may erase several times as many cells as were written since the last.
constexpr std::int64_t kCellsBetweenSweeps = 32;
constexpr std::int64_t kSweepFactor = 4;

// None of these writes to the file, which may yet turn out to be another program's.
constexpr const char* kSettings = R"sql(
  -- A commit logs each page that it touches whole, and most touch a few bytes of several.
  PRAGMA page_size = 2048;
  -- Each checkpoint syncs twice.
  PRAGMA wal_autocheckpoint = 4000;
  -- One large run should not leave a large log behind.
  PRAGMA journal_size_limit = 16777216;
  -- Sorting must not put records in /tmp.
  PRAGMA temp_store = MEMORY;
)sql";

class SqliteStore;

struct Registry {
  std::mutex mutex;
  std::set<SqliteStore*> stores;
};

// Never destroyed, since a store may outlive the statics.
Registry& registry() {
  static auto* const kRegistry = new Registry;
  return *kRegistry;
}

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(const std::string& location)
      : is_in_memory_(location == kInMemory),
        location_(is_in_memory_ ? location : std::filesystem::absolute(location).string()) {
    const std::lock_guard lock(registry().mutex);
    registry().stores.insert(this);
  }

  ~SqliteStore() override {
    const std::lock_guard lock(registry().mutex);
    connection_.reset();
    registry().stores.erase(this);
  }

  void open() {
    const std::lock_guard lock(mutex_);
    connected();
  }

  void close_and_hold() {
    mutex_.lock();
    if (!is_in_memory_) connection_.reset();
  }

  void let_go() { mutex_.unlock(); }

  void read(const std::function<void(Reader&)>& work) override {
    const std::lock_guard lock(mutex_);
    Connection& connection = connected();
    Tables tables(connection);
    connection.reading([&] { work(tables); });
  }

  void write(Durability durability, const std::function<void(Transaction&)>& work) override {
    const std::lock_guard lock(mutex_);
    Connection& connection = connected();
    set_durability(durability);
    Tables tables(connection);
    connection.writing([&] {
      refuse_later_schema(connection);
      work(tables);
      sweep_if_due(tables);
    });
  }

  std::string_view kind() const override { return is_in_memory_ ? "memory" : "sqlite"; }

 private:
  Connection& connected() {
    if (connection_) return *connection_;
    auto connection = std::make_unique<Connection>(location_);
    connection->run_script(kSettings);
    prepare_schema(*connection);
    durability_.reset();
    connection_ = std::move(connection);
    return *connection_;
  }

  void set_durability(Durability durability) {
    if (durability == durability_) return;
    connection_->run_script(durability == Durability::Power ? "PRAGMA synchronous = FULL"
                                                            : "PRAGMA synchronous = NORMAL");
    durability_ = durability;
  }

  void sweep_if_due(Tables& tables) {
    if (tables.cells_written() == 0) return;
    unswept_cells_ += tables.cells_written();
    if (unswept_cells_ < kCellsBetweenSweeps) return;
    tables.erase_expired_cells(kSweepFactor * std::exchange(unswept_cells_, 0));
  }

  const bool is_in_memory_;
  const std::string location_;
  std::mutex mutex_;
  std::unique_ptr<Connection> connection_;
  std::optional<Durability> durability_;
  // The first sweep is due at once, so that short-lived processes do their share.
  std::int64_t unswept_cells_ = kCellsBetweenSweeps;
};

}  // namespace

std::shared_ptr<Store> open(const std::string& location) {
  auto store = std::make_shared<SqliteStore>(location);
  store->open();
  return store;
}

void before_fork() {
  registry().mutex.lock();
  for (SqliteStore* store : registry().stores) {
    store->close_and_hold();
  }
}

void after_fork() {
  for (SqliteStore* store : registry().stores) {
    store->let_go();
  }
  registry().mutex.unlock();
}

}  // namespace mantlet::store
