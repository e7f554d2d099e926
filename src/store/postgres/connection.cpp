#include "store/postgres/connection.h"

#include <poll.h>

#include <format>
#include <vector>

#include "store/postgres/encoding.h"

namespace mantlet::store::postgres {
namespace {

using namespace std::chrono_literals;

// Longer than the server's own limits, below, whose errors say more.
constexpr base::Milliseconds kLongestSilence = 8s;
constexpr base::Milliseconds kLongestPatientSilence = 1h;
constexpr int kBinary = 1;

// The planner is left no choice (see `through`), since a plan made for a small table would be kept.
constexpr std::string_view kSettings = R"sql(
SELECT set_config(name, value, false) FROM (VALUES
  ('search_path', 'mantlet'),
  ('lock_timeout', '6s'),
  ('statement_timeout', '7s'),
  ('idle_in_transaction_session_timeout', '60s'),
  ('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on')),
  ('plan_cache_mode', 'force_generic_plan'),
  ('enable_seqscan', 'off'),
  ('enable_bitmapscan', 'off'),
  ('enable_hashjoin', 'off'),
  ('enable_mergejoin', 'off'),
  ('max_parallel_workers_per_gather', '0'),
  ('jit', 'off')) AS settings (name, value)
)sql";

class ResultRow final : public Row {
 public:
  ResultRow(const PGresult* result, int number) : result_(result), number_(number) {}

  std::int64_t integer(int column) const override { return decode_integer(bytes(column)); }

  std::string_view bytes(int column) const override {
    return {PQgetvalue(result_, number_, column),
            static_cast<std::size_t>(PQgetlength(result_, number_, column))};
  }

 private:
  const PGresult* result_;
  int number_;
};

std::string field_of(const PGresult* result, int code) {
  const char* text = PQresultErrorField(result, code);
  return text != nullptr ? text : "";
}

// For clients, who are shown no names.
std::string cause_of(const std::string& sqlstate) {
  if (sqlstate == "55P03") return "its write lock was not free within 6 seconds";
  if (sqlstate == "57014") return "PostgreSQL took too long";
  if (sqlstate == "53100") return "the disk of PostgreSQL is full";
  if (sqlstate == "42P01") return "its tables are gone from PostgreSQL";
  if (sqlstate == "25006") return "PostgreSQL is read-only";
  return "PostgreSQL reports the error " + sqlstate;
}

}  // namespace

Connection::Connection(std::string url) : url_(std::move(url)), handle_(connect(url_)) {
  // By default it prints notices. Only that of a cancelled wait for a standby matters, since the
  // commit then reports success. Its text may be in any language, and it has no code of its own.
  const auto take_notice = [](void* self, const PGresult* notice) {
    if (field_of(notice, PG_DIAG_SOURCE_FUNCTION) != "SyncRepWaitForLSN") return;
    static_cast<Connection*>(self)->has_left_standby_behind_ = true;
  };
  PQsetNoticeReceiver(handle_.get(), take_notice, this);
  check(PQsetnonblocking(handle_.get(), 1) == 0);
  check(PQenterPipelineMode(handle_.get()));
  query(kSettings, {}, {});
}

void Connection::send(std::string_view sql, const Parameters& parameters, Visit visit) try {
  check_has_not_failed();
  const std::string& name = prepared(sql, parameters);
  const Arguments arguments(parameters);
  const std::vector<int> formats(parameters.size(), kBinary);
  check(PQsendQueryPrepared(handle_.get(), name.c_str(), static_cast<int>(parameters.size()),
                            arguments.values.data(), arguments.lengths.data(), formats.data(),
                            kBinary));
  expected_.push_back({std::move(visit)});
} catch (...) {
  // The transaction must not go on without it.
  failure_ = std::current_exception();
  throw;
}

void Connection::change(std::string_view sql, const Parameters& parameters) {
  send(sql, parameters);
}

void Connection::query(std::string_view sql, const Parameters& parameters, const Visit& visit) {
  send(sql, parameters, visit);
  await();
}

// PostgreSQL takes no hints. But each of these indexes is partial, with a condition of its own that
// every row meets, so only a statement that repeats that condition can use it.
std::string Connection::through(std::string_view table, std::string_view index) const {
  return std::format("{} WHERE position::text <> '{}' AND", table, index);
}

void Connection::await() try {
  check_has_not_failed();
  sync();
  for (; !expected_.empty(); expected_.pop_front()) {
    receive(expected_.front());
  }
} catch (...) {
  failure_ = std::current_exception();
  throw;
}

void Connection::commit() {
  query("COMMIT", {}, {});
  is_patient_ = false;
  if (has_left_standby_behind_) fail_as_lost("its wait for a synchronous standby was cancelled");
}

void Connection::end_without_waiting(std::string_view sql) {
  is_patient_ = false;
  if (failure_) return;
  try {
    send(sql);
    sync();
  } catch (const Unavailable&) {  // NOLINT(bugprone-empty-catch): `has_failed` says so.
  }
}

void Connection::allow_long_statements() {
  is_patient_ = true;
  send("SET LOCAL statement_timeout = 0");
  send("SET LOCAL lock_timeout = '60s'");
}

void Connection::check_has_not_failed() const {
  if (failure_) std::rethrow_exception(failure_);
}

bool Connection::was_closed() const {
  pollfd socket{PQsocket(handle_.get()), POLLRDHUP, 0};
  return ::poll(&socket, 1, 0) != 0;
}

const std::string& Connection::prepared(std::string_view sql, const Parameters& parameters) {
  if (const auto known = statement_names_.find(sql); known != statement_names_.end()) {
    return known->second;
  }
  const std::string name = std::format("s{}", statement_names_.size());
  const std::vector<Oid> types = types_of(parameters);
  check(PQsendPrepare(handle_.get(), name.c_str(), with_numbered_parameters(sql).c_str(),
                      static_cast<int>(types.size()), types.data()));
  expected_.emplace_back();
  return statement_names_.emplace(sql, name).first->second;
}

void Connection::sync() {
  check(PQpipelineSync(handle_.get()));
  expected_.push_back({.is_sync = true});
}

void Connection::receive(const Expected& expected) {
  // A whole table is not to be held in memory.
  if (is_patient_ && expected.visit) PQsetSingleRowMode(handle_.get());
  while (const Result result = next_result()) {
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_PIPELINE_SYNC && expected.is_sync) return;
    const bool has_rows = status == PGRES_TUPLES_OK || status == PGRES_SINGLE_TUPLE;
    if (!has_rows && status != PGRES_COMMAND_OK) fail(result.get());
    for (int number = 0; expected.visit && number < PQntuples(result.get()); ++number) {
      expected.visit(ResultRow(result.get(), number));
    }
  }
  check(!expected.is_sync);
}

Connection::Result Connection::next_result() {
  while (PQisBusy(handle_.get()) == 1) {
    wait_for_socket();
    check(PQconsumeInput(handle_.get()));
  }
  return {PQgetResult(handle_.get()), PQclear};
}

void Connection::wait_for_socket() {
  const int has_more_to_send = PQflush(handle_.get());
  check(has_more_to_send >= 0);
  // Sending may have read the answer meanwhile.
  if (PQisBusy(handle_.get()) == 0) return;
  const short events = has_more_to_send == 1 ? POLLIN | POLLOUT : POLLIN;
  pollfd socket{PQsocket(handle_.get()), events, 0};
  const base::Milliseconds patience = is_patient_ ? kLongestPatientSilence : kLongestSilence;
  const base::Instant deadline = base::now() + patience;
  for (base::Milliseconds left = patience; left.count() > 0;
       left = std::chrono::ceil<base::Milliseconds>(deadline - base::now())) {
    if (::poll(&socket, 1, static_cast<int>(left.count())) > 0) return;
  }
  fail_as_lost(std::format("it has not answered for {} seconds", patience / 1s));
}

void Connection::check(int is_done) {
  if (is_done == 0) fail_as_lost(last_error(handle_.get()));
}

// Only a plain error says that nothing was committed. A session can end at any moment.
void Connection::fail(const PGresult* result) {
  const std::string detail = field_of(result, PG_DIAG_MESSAGE_PRIMARY);
  if (field_of(result, PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR") {
    fail_as_lost(detail.empty() ? last_error(handle_.get()) : detail);
  }
  const std::string sqlstate = field_of(result, PG_DIAG_SQLSTATE);
  throw Refused(describe_failure(url_, detail), cause_of(sqlstate), sqlstate);
}

void Connection::fail_as_lost(const std::string& detail) {
  failure_ = std::make_exception_ptr(
      ServerFailure(describe_failure(url_, detail), "the connection to PostgreSQL was lost"));
  std::rethrow_exception(failure_);
}

}  // namespace mantlet::store::postgres
