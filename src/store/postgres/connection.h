// One connection, in libpq's pipeline mode: statements are queued, and travel together when a reply
// is needed. Round trips are most of what a transaction costs.

#pragma once

#include <deque>
#include <exception>
#include <map>
#include <string>

#include "base/clock.h"
#include "store/failures.h"
#include "store/postgres/connect.h"
#include "store/sql/session.h"

namespace mantlet::store::postgres {

inline constexpr std::string_view kBeginReading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

// The database answered with an error, so the statement had no effect.
struct Refused : ServerFailure {
  Refused(const std::string& message, std::string without_path, std::string code)
      : ServerFailure(message, std::move(without_path)), sqlstate(std::move(code)) {}

  std::string sqlstate;
};

// For one thread at a time. Text goes to `bytea` columns.
// INVARIANT: after one failure every call repeats it. Closing then undoes the transaction.
class Connection final : public Session {
 public:
  explicit Connection(std::string url);
  Connection(const Connection&) = delete;

  // These two wait for nothing. `visit` is called by a later `await`.
  void send(std::string_view sql, const Parameters& parameters = {}, Visit visit = {});
  void change(std::string_view sql, const Parameters& parameters) override;
  void query(std::string_view sql, const Parameters& parameters, const Visit& visit) override;
  std::string through(std::string_view table, std::string_view index) const override;

  // Returns once all that was sent has been answered.
  void await();
  void commit();
  // Sends COMMIT or ROLLBACK where the answer makes no difference. It never throws.
  void end_without_waiting(std::string_view sql);

  // Until the transaction ends, the statements of a backup or a migration may take their time.
  void allow_long_statements();

  bool has_failed() const { return failure_ != nullptr; }
  void check_has_not_failed() const;
  // Between transactions, such as after a restart of the database.
  bool was_closed() const;
  const std::string& url() const { return url_; }
  // For what libpq itself knows of the connection.
  PGconn* handle() const { return handle_.get(); }

 private:
  using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

  struct Expected {
    Visit visit;
    bool is_sync = false;
  };

  const std::string& prepared(std::string_view sql, const Parameters& parameters);
  void sync();
  void receive(const Expected& expected);
  Result next_result();
  void wait_for_socket();
  void check(int is_done);
  [[noreturn]] void fail(const PGresult* result);
  [[noreturn]] void fail_as_lost(const std::string& detail);

  std::string url_;
  Handle handle_;
  std::map<std::string, std::string, std::less<>> statement_names_;
  std::deque<Expected> expected_;
  std::exception_ptr failure_;
  bool is_patient_ = false;
  bool has_left_standby_behind_ = false;
};

}  // namespace mantlet::store::postgres
