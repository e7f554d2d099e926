#include "store/postgres/postgres_store.h"

#include "store/postgres/schema.h"
#include "store/postgres/whole_tables.h"
#include "store/postgres/writer.h"
#include "store/sql/sql_store.h"

namespace mantlet::store::postgres {
namespace {

constexpr std::size_t kReadingConnections = 4;

class PostgresStore final : public SqlStore {
 public:
  explicit PostgresStore(std::string url)
      : url_(std::move(url)), readers_(url_, kReadingConnections), writer_(url_) {
    enrol_for_forks(*this);
  }

  // Only now, since tables that vanish later must not be made anew, with every quota unspent.
  void open() { readers_.lend(prepare_schema); }

  ~PostgresStore() override {
    withdraw_from_forks(*this, [] {});
  }

  // A lock of the session's would end with each restart of the database, and live runs would seem
  // abandoned. So only time ends a lease.
  std::unique_ptr<Hold> hold(std::int64_t /*token*/) override { return std::make_unique<Hold>(); }
  bool is_held(std::int64_t /*token*/) override { return true; }

  void back_up(const std::string& path) override { copy_to_file(url_, path); }
  std::vector<std::string> check() override { return find_damage(url_); }
  std::string_view kind() const override { return "postgresql"; }

  void before_fork() override {
    writer_.before_fork();
    readers_.before_fork();
    queue().before_fork();
  }

  void after_fork(bool is_child) override {
    queue().after_fork(is_child);
    readers_.after_fork(is_child);
    writer_.after_fork(is_child);
  }

 private:
  void read_apart(const std::function<void(Reader&)>& work) override {
    readers_.lend([&](Connection& connection) {
      connection.send(kBeginReading);
      const auto end = [](Connection* reading) { reading->end_without_waiting("COMMIT"); };
      const std::unique_ptr<Connection, decltype(end)> transaction(&connection);
      Tables tables(connection);
      work(tables);
    });
  }

  void transact(Durability /*durability*/, const std::function<void(Tables&)>& work) override {
    writer_.transact(work);
  }

  void transact_part(const std::function<void()>& work) override { writer_.transact_part(work); }

  const std::string url_;
  Pool readers_;
  Writer writer_;
};

}  // namespace

std::shared_ptr<Store> open_store(const std::string& url) {
  auto store = std::make_shared<PostgresStore>(url);
  store->open();
  return store;
}

}  // namespace mantlet::store::postgres
