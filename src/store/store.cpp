#include "store/store.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "store/fork.h"
#include "store/sql/tables.h"
#include "store/sqlite/connection.h"
#include "store/sqlite/holds.h"
#include "store/sqlite/schema.h"
#include "store/write_queue.h"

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
  pid_t forking_process = 0;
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
        location_(is_in_memory_ ? location : std::filesystem::absolute(location).string()),
        holds_(location_),
        queue_(std::bind_front(&SqliteStore::commit, this)) {
    const std::lock_guard lock(registry().mutex);
    registry().stores.insert(this);
  }

  ~SqliteStore() override {
    const std::lock_guard lock(registry().mutex);
    spare_connection_.reset();
    connection_.reset();
    registry().stores.erase(this);
  }

  void open() {
    const std::scoped_lock lock(mutex_, spare_mutex_);
    connected();
    if (!is_in_memory_) spare();
  }

  void before_fork() {
    mutex_.lock();
    spare_mutex_.lock();
    queue_.before_fork();
    spare_connection_.reset();
    if (!is_in_memory_) connection_.reset();
  }

  void after_fork(bool is_child) {
    queue_.after_fork(is_child);
    spare_mutex_.unlock();
    mutex_.unlock();
  }

  void read(const std::function<void(Reader&)>& work) override {
    if (is_writing_here()) return work(*tables_);
    const auto read_from = [&](Connection& connection) {
      Tables tables(connection);
      connection.reading([&] { work(tables); });
    };
    with_spare(read_from);
  }

  void write(Durability durability, const std::function<void(Transaction&)>& work) override {
    if (is_writing_here()) return connection_->writing_part([&] { work(*tables_); });
    queue_.write(durability, work);
  }

  std::unique_ptr<Hold> hold(std::int64_t token) override { return holds_.hold(token); }
  bool is_held(std::int64_t token) override { return holds_.is_held(token); }

  void back_up(const std::string& path) override {
    with_spare([&](Connection& connection) { connection.copy_to(path); });
  }

  std::vector<std::string> check() override {
    std::vector<std::string> problems;
    with_spare([&](Connection& connection) { problems = connection.find_faults(); });
    return problems;
  }

  std::string_view kind() const override { return is_in_memory_ ? "memory" : "sqlite"; }

 private:
  using Write = WriteQueue::Write;

  bool is_writing_here() const { return writer_ == std::this_thread::get_id(); }

  void commit(std::span<Write* const> group) {
    const std::lock_guard lock(mutex_);
    Connection& connection = connected();
    set_durability(std::ranges::max(group, {}, &Write::durability)->durability);
    tables_.emplace(connection);
    writer_ = std::this_thread::get_id();
    const auto leave = [](SqliteStore* store) { store->writer_ = std::thread::id(); };
    const std::unique_ptr<SqliteStore, decltype(leave)> writing(this);
    connection.writing([&] {
      refuse_later_schema(connection);
      if (group.size() == 1) {
        group.front()->work(*tables_);
      } else {
        std::ranges::for_each(group, std::bind_front(&SqliteStore::write_part, this));
      }
      sweep_if_due(*tables_);
    });
  }

  void write_part(Write* write) {
    try {
      connection_->writing_part([&] { write->work(*tables_); });
    } catch (...) {
      write->failure = std::current_exception();
    }
  }

  // So that a read does not wait for a sync, nor a write for a long read.
  void with_spare(const std::function<void(Connection&)>& work) {
    const std::lock_guard lock(is_in_memory_ ? mutex_ : spare_mutex_);
    work(is_in_memory_ ? connected() : spare());
  }

  Connection& spare() {
    if (!spare_connection_) {
      spare_connection_ = std::make_unique<Connection>(location_, damage_);
      spare_connection_->run_script("PRAGMA temp_store = MEMORY");
    }
    return *spare_connection_;
  }

  Connection& connected() {
    if (connection_) return *connection_;
    auto connection = std::make_unique<Connection>(location_, damage_);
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
  const std::shared_ptr<Damage> damage_ = std::make_shared<Damage>();
  const Holds holds_;
  WriteQueue queue_;

  std::mutex spare_mutex_;
  std::unique_ptr<Connection> spare_connection_;

  std::atomic<std::thread::id> writer_;
  // It guards all that follow.
  std::mutex mutex_;
  std::unique_ptr<Connection> connection_;
  std::optional<Tables> tables_;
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
  registry().forking_process = ::getpid();
  for (SqliteStore* store : registry().stores) {
    store->before_fork();
  }
}

void after_fork() {
  for (SqliteStore* store : registry().stores) {
    store->after_fork(::getpid() != registry().forking_process);
  }
  registry().mutex.unlock();
}

}  // namespace mantlet::store
