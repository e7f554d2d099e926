#include "store/sqlite/sqlite_store.h"

#include <filesystem>
#include <mutex>

#include "store/sql/sql_store.h"
#include "store/sqlite/connection.h"
#include "store/sqlite/departure.h"
#include "store/sqlite/holds.h"
#include "store/sqlite/schema.h"

namespace mantlet::store {
namespace {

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

class SqliteStore final : public SqlStore {
 public:
  explicit SqliteStore(const std::string& location)
      : is_in_memory_(location == kInMemory),
        location_(is_in_memory_ ? location : std::filesystem::absolute(location).string()),
        holds_(location_) {
    enrol_for_forks(*this);
  }

  ~SqliteStore() override {
    withdraw_from_forks(*this, [this] {
      spare_connection_.reset();
      connection_.reset();
    });
  }

  void open() {
    const std::scoped_lock lock(mutex_, spare_mutex_);
    connected();
    if (!is_in_memory_) spare();
  }

  void before_fork() override {
    mutex_.lock();
    spare_mutex_.lock();
    queue().before_fork();
    spare_connection_.reset();
    if (!is_in_memory_) connection_.reset();
  }

  void after_fork(bool is_child) override {
    queue().after_fork(is_child);
    spare_mutex_.unlock();
    mutex_.unlock();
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
  void read_apart(const std::function<void(Reader&)>& work) override {
    with_spare([&](Connection& connection) {
      Tables tables(connection);
      connection.reading([&] { work(tables); });
    });
  }

  void transact(Durability durability, const std::function<void(Tables&)>& work) override {
    const std::lock_guard lock(mutex_);
    Connection& connection = connected();
    set_durability(durability);
    Tables tables(connection);
    connection.writing([&] {
      refuse_later_schema(connection);
      work(tables);
    });
  }

  void transact_part(const std::function<void()>& work) override {
    connection_->writing_part(work);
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
    // Only now has it the lock that keeps a migration from starting.
    if (!is_in_memory_) refuse_if_departed(location_);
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

  const bool is_in_memory_;
  const std::string location_;
  const std::shared_ptr<Damage> damage_ = std::make_shared<Damage>();
  const Holds holds_;

  std::mutex spare_mutex_;
  std::unique_ptr<Connection> spare_connection_;

  // It guards all that follow.
  std::mutex mutex_;
  std::unique_ptr<Connection> connection_;
  std::optional<Durability> durability_;
};

}  // namespace

std::shared_ptr<Store> open_sqlite(const std::string& location) {
  auto store = std::make_shared<SqliteStore>(location);
  store->open();
  return store;
}

}  // namespace mantlet::store
