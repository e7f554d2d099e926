#include "store/inspection.h"

#include "store/postgres/connection.h"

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
  postgres::Connection connection(url);
  Inspection facts{.is_local = is_local(connection.handle()),
                   .tls_protocol = text_of(PQsslAttribute(connection.handle(), "protocol")),
                   .sslmode = sslmode_of(connection.handle())};
  connection.query(kQuestions, {}, [&](const Row& row) {
    facts.version = row.text(0);
    facts.role = row.text(1);
    facts.has_tables = row.integer(2) != 0;
    facts.may_create = row.integer(3) != 0;
    facts.is_read_only = row.integer(4) != 0;
    facts.syncs_commits = row.integer(5) != 0;
    facts.has_standby = row.integer(6) != 0;
    facts.waits_for_standby = row.integer(7) != 0;
  });
  return facts;
}

}  // namespace mantlet::store
