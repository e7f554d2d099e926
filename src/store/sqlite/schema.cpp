#include "store/sqlite/schema.h"

#include <array>
#include <format>
#include <ranges>

namespace mantlet::store {
namespace {

// "Mntl"
constexpr std::int64_t kApplicationId = 0x4D6E746C;

// INVARIANT: step N leads to version N, and is never edited once it has been released.
constexpr std::array kMigrations{
    R"sql(
CREATE TABLE cells (
  key TEXT NOT NULL PRIMARY KEY,
  expires_at INTEGER NOT NULL,
  value TEXT NOT NULL
) STRICT;
CREATE INDEX cells_by_expiry ON cells (expires_at);

CREATE TABLE approvals (
  position INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  call_key TEXT NOT NULL,
  scope_key TEXT NOT NULL,
  run_id TEXT NOT NULL,
  status TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  body TEXT NOT NULL
) STRICT;
CREATE INDEX approvals_by_age ON approvals (created_at, position, expires_at);
CREATE INDEX approvals_by_expiry ON approvals (expires_at);
CREATE INDEX approvals_by_status_age ON approvals (status, created_at, position, expires_at);
CREATE INDEX approvals_by_status_expiry ON approvals (status, expires_at);
CREATE INDEX approvals_by_call_key ON approvals (call_key, status, expires_at);
CREATE INDEX approvals_by_scope_key ON approvals (scope_key, status, expires_at);
CREATE INDEX approvals_by_run_id ON approvals (run_id, status, expires_at);

CREATE TABLE runs (
  position INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  status TEXT NOT NULL,
  attempt INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  body TEXT NOT NULL,
  state TEXT NOT NULL
) STRICT;
CREATE INDEX runs_by_age ON runs (created_at, position, expires_at);
CREATE INDEX runs_by_expiry ON runs (expires_at);
CREATE INDEX runs_by_status_age ON runs (status, created_at, position, expires_at);
CREATE INDEX runs_by_status_expiry ON runs (status, expires_at);

CREATE TABLE audit (
  sequence INTEGER PRIMARY KEY,
  mac TEXT NOT NULL,
  entry TEXT NOT NULL
) STRICT;
)sql",
    R"sql(
CREATE TABLE resources (
  position INTEGER PRIMARY KEY AUTOINCREMENT,
  kind TEXT NOT NULL,
  id TEXT NOT NULL,
  tenant TEXT NOT NULL,
  name TEXT NOT NULL,
  status TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  body TEXT NOT NULL,
  UNIQUE (kind, id)
) STRICT;
CREATE INDEX resources_by_age ON resources (kind);
CREATE INDEX resources_by_expiry ON resources (kind, expires_at);
CREATE INDEX resources_by_name ON resources (kind, name, tenant);
CREATE INDEX resources_by_status ON resources (kind, status);
CREATE INDEX resources_by_tenant ON resources (kind, tenant);
CREATE INDEX resources_by_tenant_status ON resources (kind, tenant, status);

ALTER TABLE approvals ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
UPDATE approvals SET tenant = coalesce(body ->> '$.subject.tenant.id', '') WHERE json_valid(body);
CREATE INDEX approvals_by_tenant_age ON approvals (tenant, created_at, position, expires_at);
CREATE INDEX approvals_by_tenant_status_age
  ON approvals (tenant, status, created_at, position, expires_at);

-- A run that has ended no longer says whose it was, so it is left with no tenant.
ALTER TABLE runs ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
UPDATE runs SET tenant = coalesce(state ->> '$.caller.tenant.id', '') WHERE json_valid(state);
CREATE INDEX runs_by_tenant_age ON runs (tenant, created_at, position, expires_at);
CREATE INDEX runs_by_tenant_status_age ON runs (tenant, status, created_at, position, expires_at);
)sql",
    R"sql(
CREATE TABLE steps (
  position INTEGER PRIMARY KEY,
  run_id TEXT NOT NULL,
  body TEXT NOT NULL
) STRICT;
CREATE INDEX steps_by_run ON steps (run_id);

-- These have no steps to go on from, and their processes can write no more.
UPDATE runs SET status = 'failed', state = '', body = json_set(
  json_remove(body, '$.interruptions', '$.encoded'),
  '$.status', 'failed',
  '$.error', json_object('code', 'RUN_SERVER_LOST', 'name', 'RunError', 'message',
    'Its process ended during this run. The audit log has the calls that it began.'))
WHERE status = 'running' AND json_valid(body);
)sql",
};

constexpr std::int64_t kVersion = kMigrations.size();

std::int64_t known_version(Connection& connection) {
  const std::int64_t version = connection.integer("PRAGMA user_version");
  if (version <= kVersion) return version;
  connection.fail(
      std::format("it has schema version {}, and this Mantlet knows only up to {}. Upgrade Mantlet",
                  version, kVersion));
}

// 0 for an empty database.
std::int64_t own_version(Connection& connection) {
  const std::int64_t owner = connection.integer("PRAGMA application_id");
  const std::int64_t version = connection.integer("PRAGMA user_version");
  if (owner == kApplicationId && version > 0) return known_version(connection);
  const std::int64_t tables = connection.integer("SELECT count(*) FROM sqlite_schema");
  if (owner == 0 && version == 0 && tables == 0) return 0;
  connection.fail("it belongs to another program. Give Mantlet a file of its own");
}

void migrate(Connection& connection) {
  // Another process may have done it while this one waited for the lock.
  for (const char* step : kMigrations | std::views::drop(own_version(connection))) {
    connection.run_script(step);
  }
  const std::string stamp =
      std::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, kVersion);
  connection.run_script(stamp.c_str());
}

}  // namespace

void prepare_schema(Connection& connection) {
  std::int64_t version = 0;
  connection.reading([&] { version = own_version(connection); });
  connection.make_private();
  connection.use_write_ahead_log();
  if (version < kVersion) connection.writing([&] { migrate(connection); });
}

void refuse_later_schema(Connection& connection) {
  known_version(connection);
}

}  // namespace mantlet::store
