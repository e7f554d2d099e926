#include "store/postgres/writing_tables.h"

#include <format>
#include <utility>

#include "store/postgres/encoding.h"

namespace mantlet::store::postgres {
namespace {

// An entry of an index has at most 2,700 bytes, and some have two names.
constexpr std::size_t kMaxNameBytes = 1000;
constexpr std::int64_t kSmallRunBytes = 16 * 1024;

}  // namespace

void check_length(std::string_view what, std::string_view name) {
  if (name.size() <= kMaxNameBytes) return;
  const std::string cause = std::format("{} has {} bytes, and PostgreSQL takes at most {}", what,
                                        name.size(), kMaxNameBytes);
  throw DatabaseFailure("A record cannot be stored: " + cause + ".", cause);
}

void WritingTables::read_ahead(const std::vector<std::string>& run_ids) {
  if (run_ids.empty()) return;
  Column column;
  for (const std::string& id : run_ids) {
    column.add(id);
    runs_[id].reset();
  }
  const std::string ids = column.encoded();
  runs_without_approvals_.insert_range(run_ids);
  backlog_.send();
  connection_.send("SELECT DISTINCT run_id FROM " + connection_.through("approvals", "run_id") +
                       " run_id = ANY (?::bytea[])",
                   {ids}, [this](const Row& row) { runs_without_approvals_.erase(row.text(0)); });
  // The transaction may end before it gets to a run, so a large one is left until it is asked for.
  connection_.send(
      "SELECT id FROM runs WHERE id = ANY (?::bytea[]) AND length(body) + length(state) > ?",
      {ids, kSmallRunBytes}, [this](const Row& row) { runs_.erase(row.text(0)); });
  for (RunRecord& record : runs_where("id = ANY (?::bytea[]) AND length(body) + length(state) <= ?",
                                      {ids, kSmallRunBytes})) {
    std::optional<RunRecord>& place = runs_.at(record.id);
    place = std::move(record);
  }
}

std::optional<RunRecord> WritingTables::run(std::string_view id) {
  const auto known = runs_.find(id);
  return known != runs_.end() ? known->second : Tables::run(id);
}

std::vector<ApprovalRecord> WritingTables::approvals(const Query& query) {
  if (!query.run_id.empty() && runs_without_approvals_.contains(query.run_id)) return {};
  return Tables::approvals(query);
}

std::optional<std::string> WritingTables::cell(std::string_view key, std::int64_t now) {
  note_cell_read(now);
  if (recollection_.find(key) == nullptr) fetch({std::string(key)});
  const std::optional<Cell>& known = *recollection_.find(key);
  if (!known || known->expires_at <= now) return std::nullopt;
  return known->value;
}

std::optional<AuditRecord> WritingTables::last_audit_record() {
  if (!recollection_.audit_head) fetch({});
  return recollection_.audit_head.value_or(std::nullopt);
}

// The first fetch also takes whatever else is likely to be wanted.
void WritingTables::fetch(std::vector<std::string> keys) {
  if (!std::exchange(has_fetched_, true)) keys.append_range(recollection_.wanted_keys());
  std::map<std::string, std::optional<Cell>> cells;
  Column column;
  for (std::string& key : keys) {
    column.add(key);
    cells.try_emplace(std::move(key));
  }
  if (has_undone_) backlog_.send();
  if (!column.empty()) {
    connection_.send("SELECT key, value, expires_at FROM cells WHERE key = ANY (?::bytea[])",
                     {column.encoded()},
                     [&](const Row& row) { cells[row.text(0)] = {row.text(1), row.integer(2)}; });
  }
  if (recollection_.audit_head) {
    connection_.await();
  } else {
    recollection_.audit_head.emplace(Tables::last_audit_record());
  }
  for (auto& [key, cell] : cells) {
    recollection_.note(key, std::move(cell));
  }
}

void WritingTables::put_cell(std::string_view key, std::string_view value,
                             std::int64_t expires_at) {
  check_length("a key", key);
  note_cell_written();
  Cell cell{std::string(value), expires_at};
  recollection_.note(key, cell);
  backlog_.add(CellChange{std::string(key), std::move(cell)});
}

void WritingTables::erase_cell(std::string_view key) {
  recollection_.note(key, std::nullopt);
  backlog_.add(CellChange{std::string(key)});
}

void WritingTables::append_step(std::string_view run_id, std::string_view body) {
  backlog_.add(NewStep{std::string(run_id), std::string(body)});
}

void WritingTables::erase_run(std::string_view id) {
  runs_.erase(std::string(id));
  Tables::erase_run(id);
}

void WritingTables::append(const AuditRecord& record) {
  auto& head = recollection_.audit_head;
  if (head && (!*head || (*head)->sequence < record.sequence)) head.emplace(record);
  backlog_.add(record);
}

void WritingTables::erase_audit_records(std::int64_t last) {
  recollection_.audit_head.reset();
  Tables::erase_audit_records(last);
}

void WritingTables::put(const ApprovalRecord& approval) {
  check_length("a tenant's id", approval.tenant);
  check_length("a run's id", approval.run_id);
  runs_without_approvals_.erase(approval.run_id);
  Tables::put(approval);
}

void WritingTables::put(const RunRecord& run) {
  check_length("a tenant's id", run.tenant);
  runs_.erase(run.id);
  Tables::put(run);
}

void WritingTables::put(const Resource& resource) {
  check_length("a tenant's id", resource.tenant);
  check_length("a name", resource.name);
  check_length("an id", resource.id);
  Tables::put(resource);
}

void WritingTables::write_part(const std::function<void()>& work) {
  const std::size_t before = backlog_.additions();
  backlog_.begin_part();
  try {
    work();
  } catch (...) {
    backlog_.undo_part();
    if (backlog_.additions() != before) {
      recollection_.outdate();
      runs_.clear();
      runs_without_approvals_.clear();
      has_undone_ = true;
      has_fetched_ = false;
    }
    throw;
  }
  backlog_.keep_part();
}

}  // namespace mantlet::store::postgres
