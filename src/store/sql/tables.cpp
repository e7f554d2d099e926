#include "store/sql/tables.h"

#include <algorithm>

#include "base/clock.h"
#include "store/sql/listing.h"

namespace mantlet::store {
namespace {

constexpr std::string_view kApprovalColumns =
    "id, call_key, scope_key, run_id, status, created_at, expires_at, body, tenant";
constexpr std::string_view kListedRunColumns =
    "id, status, attempt, created_at, expires_at, body, tenant";
constexpr std::string_view kResourceColumns =
    "kind, id, tenant, name, status, created_at, expires_at, body, position";

ApprovalRecord to_approval(const Row& row) {
  return {.id = row.text(0),
          .call_key = row.text(1),
          .scope_key = row.text(2),
          .run_id = row.text(3),
          .status = row.text(4),
          .created_at = row.integer(5),
          .expires_at = row.integer(6),
          .body = row.text(7),
          .tenant = row.text(8)};
}

RunRecord to_listed_run(const Row& row) {
  return {.id = row.text(0),
          .status = row.text(1),
          .attempt = row.integer(2),
          .created_at = row.integer(3),
          .expires_at = row.integer(4),
          .body = row.text(5),
          .tenant = row.text(6)};
}

Resource to_resource(const Row& row) {
  return {.kind = row.text(0),
          .id = row.text(1),
          .tenant = row.text(2),
          .name = row.text(3),
          .status = row.text(4),
          .created_at = row.integer(5),
          .expires_at = row.integer(6),
          .body = row.text(7),
          .position = row.integer(8)};
}

AuditRecord to_audit_record(const Row& row) {
  return {.sequence = row.integer(0), .entry = row.text(1), .mac = row.text(2)};
}

}  // namespace

std::optional<std::string> Tables::cell(std::string_view key, std::int64_t now) {
  note_cell_read(now);
  std::optional<std::string> value;
  session_.query("SELECT value FROM cells WHERE key = ? AND expires_at > ?", {key, now},
                 [&](const Row& row) { value = row.text(0); });
  return value;
}

std::optional<ApprovalRecord> Tables::approval(std::string_view id) {
  std::optional<ApprovalRecord> found;
  session_.query("SELECT " + std::string(kApprovalColumns) + " FROM approvals WHERE id = ?", {id},
                 [&](const Row& row) { found = to_approval(row); });
  return found;
}

std::vector<ApprovalRecord> Tables::approvals(const Query& query) {
  std::vector<ApprovalRecord> found;
  list(session_, "approvals", kApprovalColumns, query,
       [&](const Row& row) { found.push_back(to_approval(row)); });
  return found;
}

std::optional<RunRecord> Tables::run(std::string_view id) {
  std::vector<RunRecord> found = runs_where("id = ?", {id});
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<RunRecord> Tables::runs_where(std::string_view condition,
                                          const Parameters& parameters) {
  std::vector<RunRecord> found;
  session_.query("SELECT " + std::string(kListedRunColumns) + ", state FROM runs WHERE " +
                     std::string(condition),
                 parameters, [&](const Row& row) {
                   found.emplace_back(to_listed_run(row)).state = row.text(7);
                 });
  return found;
}

std::vector<RunRecord> Tables::runs(const Query& query) {
  Query for_runs = query;
  for_runs.run_id = for_runs.call_key = for_runs.scope_key = "";
  std::vector<RunRecord> found;
  list(session_, "runs", kListedRunColumns, for_runs,
       [&](const Row& row) { found.push_back(to_listed_run(row)); });
  return found;
}

std::vector<StepRecord> Tables::steps(std::string_view run_id, std::int64_t after,
                                      std::size_t limit) {
  std::vector<StepRecord> found;
  session_.query("SELECT position, body FROM " + session_.through("steps", "run") +
                     " run_id = ? AND position > ? ORDER BY position LIMIT +?",
                 {run_id, after, as_limit(limit)},
                 [&](const Row& row) { found.push_back({row.integer(0), row.text(1)}); });
  return found;
}

std::int64_t Tables::last_step(std::string_view run_id) {
  return session_.integer("SELECT max(position) FROM steps WHERE run_id = ?", {run_id});
}

std::optional<Resource> Tables::resource(std::string_view kind, std::string_view id) {
  std::optional<Resource> found;
  session_.query(
      "SELECT " + std::string(kResourceColumns) + " FROM resources WHERE kind = ? AND id = ?",
      {kind, id}, [&](const Row& row) { found = to_resource(row); });
  return found;
}

std::vector<Resource> Tables::resources(const ResourceQuery& query) {
  std::vector<Resource> found;
  list_resources(session_, kResourceColumns, query,
                 [&](const Row& row) { found.push_back(to_resource(row)); });
  return found;
}

std::int64_t Tables::count_approvals(const Query& query) {
  return count(session_, "approvals", query);
}

std::int64_t Tables::count_runs(const Query& query) {
  return count(session_, "runs", query);
}

std::int64_t Tables::count_resources(const ResourceQuery& query) {
  return count(session_, query);
}

std::optional<AuditRecord> Tables::last_audit_record() {
  std::optional<AuditRecord> found;
  session_.query("SELECT sequence, entry, mac FROM audit ORDER BY sequence DESC LIMIT 1", {},
                 [&](const Row& row) { found = to_audit_record(row); });
  return found;
}

std::vector<AuditRecord> Tables::audit_records(std::int64_t after, std::size_t limit) {
  std::vector<AuditRecord> found;
  session_.query(
      "SELECT sequence, entry, mac FROM audit WHERE sequence > ? ORDER BY sequence LIMIT +?",
      {after, as_limit(limit)}, [&](const Row& row) { found.push_back(to_audit_record(row)); });
  return found;
}

void Tables::put_cell(std::string_view key, std::string_view value, std::int64_t expires_at) {
  session_.change(
      "INSERT INTO cells (key, value, expires_at) VALUES (?1, ?2, ?3) "
      "ON CONFLICT (key) DO UPDATE SET value = ?2, expires_at = ?3",
      {key, value, expires_at});
  note_cell_written();
}

void Tables::erase_cell(std::string_view key) {
  session_.change("DELETE FROM cells WHERE key = ?", {key});
}

void Tables::put(const ApprovalRecord& approval) {
  session_.change(
      "INSERT INTO approvals (id, call_key, scope_key, run_id, status, created_at, expires_at, "
      "body, tenant) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) "
      "ON CONFLICT (id) DO UPDATE SET call_key = ?2, scope_key = ?3, run_id = ?4, status = ?5, "
      "created_at = ?6, expires_at = ?7, body = ?8, tenant = ?9",
      {approval.id, approval.call_key, approval.scope_key, approval.run_id, approval.status,
       approval.created_at, approval.expires_at, approval.body, approval.tenant});
}

void Tables::erase_approval(std::string_view id) {
  session_.change("DELETE FROM approvals WHERE id = ?", {id});
}

void Tables::put(const RunRecord& run) {
  session_.change(
      "INSERT INTO runs (id, status, attempt, created_at, expires_at, body, state, tenant) "
      "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) "
      "ON CONFLICT (id) DO UPDATE SET status = ?2, attempt = ?3, created_at = ?4, "
      "expires_at = ?5, body = ?6, state = ?7, tenant = ?8",
      {run.id, run.status, run.attempt, run.created_at, run.expires_at, run.body, run.state,
       run.tenant});
}

void Tables::append_step(std::string_view run_id, std::string_view body) {
  session_.change("INSERT INTO steps (run_id, body) VALUES (?, ?)", {run_id, body});
}

void Tables::erase_run(std::string_view id) {
  session_.change("DELETE FROM steps WHERE run_id = ?", {id});
  session_.change("DELETE FROM runs WHERE id = ?", {id});
}

void Tables::put(const Resource& resource) {
  session_.change(
      "INSERT INTO resources (kind, id, tenant, name, status, created_at, expires_at, body) "
      "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) "
      "ON CONFLICT (kind, id) DO UPDATE SET tenant = ?3, name = ?4, status = ?5, "
      "created_at = ?6, expires_at = ?7, body = ?8",
      {resource.kind, resource.id, resource.tenant, resource.name, resource.status,
       resource.created_at, resource.expires_at, resource.body});
}

void Tables::erase_resource(std::string_view kind, std::string_view id) {
  session_.change("DELETE FROM resources WHERE kind = ? AND id = ?", {kind, id});
}

void Tables::append(const AuditRecord& record) {
  session_.change("INSERT INTO audit (sequence, entry, mac) VALUES (?, ?, ?)",
                  {record.sequence, record.entry, record.mac});
}

void Tables::erase_audit_records(std::int64_t last) {
  session_.change("DELETE FROM audit WHERE sequence <= ?", {last});
}

// An application may bring a clock of its own, so both clocks must agree that a cell has expired.
void Tables::erase_expired_cells(std::int64_t at_most) {
  session_.change(
      "DELETE FROM cells WHERE key IN (SELECT key FROM cells WHERE expires_at <= ? LIMIT +?)",
      {std::min(now_, base::wall_time_ms()), at_most});
}

}  // namespace mantlet::store
