#include "store/inspection.h"

#include "store/failures.h"
#include "store/postgres/connect.h"

namespace mantlet::store {
namespace {

// Any role may ask all of this.
constexpr const char* kQuestions = R"sql(
SELECT
  split_part(current_setting('server_version'), ' ', 1) AS version,
  quote_ident(current_user) AS role,
  EXISTS (SELECT FROM pg_tables WHERE schemaname = 'mantlet') AS has_tables,
  coalesce((SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = 'mantlet'),
           has_database_privilege(current_database(), 'CREATE')) AS may_create,
  current_setting('transaction_read_only')::boolean AS is_read_only,
  current_setting('fsync')::boolean AS syncs_commits,
  EXISTS (SELECT FROM pg_stat_replication) AS has_standby,
  current_setting('synchronous_standby_names') <> ''
    AND current_setting('synchronous_commit') <> 'local' AS waits_for_standby
)sql";

std::string text_of(const char* text) {
  return text != nullptr ? text : "";
}

std::string sslmode_of(PGconn* handle) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconninfo(handle),
                                                                             PQconninfoFree);
  for (const auto* option = options.get(); option && option->keyword; ++option) {
    if (text_of(option->keyword) == "sslmode") return text_of(option->val);
  }
  return {};
}

bool is_local(const PGconn* handle) {
  // A Unix socket has no address.
  const std::string address = text_of(PQhostaddr(handle));
  return address.empty() || address.starts_with("127.") || address == "::1";
}

}  // namespace

Inspection inspect(const std::string& url) {
  const postgres::Handle handle = postgres::connect(url);
  const std::unique_ptr<PGresult, decltype(&PQclear)> answers(PQexec(handle.get(), kQuestions),
                                                              PQclear);
  if (PQresultStatus(answers.get()) != PGRES_TUPLES_OK) {
    throw ServerFailure(postgres::describe_failure(url, postgres::last_error(handle.get())),
                        "PostgreSQL cannot be inspected");
  }
  const auto answer = [&](const char* name) {
    return text_of(PQgetvalue(answers.get(), 0, PQfnumber(answers.get(), name)));
  };
  return {.version = answer("version"),
          .role = answer("role"),
          .has_tables = answer("has_tables") == "t",
          .may_create = answer("may_create") == "t",
          .is_read_only = answer("is_read_only") == "t",
          .syncs_commits = answer("syncs_commits") == "t",
          .has_standby = answer("has_standby") == "t",
          .waits_for_standby = answer("waits_for_standby") == "t",
          .is_local = is_local(handle.get()),
          .tls_protocol = text_of(PQsslAttribute(handle.get(), "protocol")),
          .sslmode = sslmode_of(handle.get())};
}

}  // namespace mantlet::store
