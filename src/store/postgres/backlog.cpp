#include "store/postgres/backlog.h"

#include <format>
#include <map>
#include <span>
#include <utility>

#include "base/overloaded.h"
#include "store/postgres/encoding.h"

namespace mantlet::store::postgres {
namespace {

// Changes to three tables, so their order matters only within each.
class Batch {
 public:
  explicit Batch(Connection& connection) : connection_(connection) {}

  void operator()(const CellChange& change) { cells_[change.key] = &change.cell; }

  void operator()(const NewStep& step) {
    step_runs_.add(step.run_id);
    step_bodies_.add(step.body);
  }

  void operator()(const AuditRecord& record) {
    sequences_.add(record.sequence);
    macs_.add(record.mac);
    entries_.add(record.entry);
  }

  // It may touch any table, so what came before it goes first.
  void operator()(const Statement& statement) {
    send();
    Parameters parameters;
    for (const auto& value : statement.values) {
      std::visit([&](const auto& each) { parameters.emplace_back(each); }, value);
    }
    connection_.send(statement.sql, parameters);
  }

  void send() {
    send_cells();
    insert("INSERT INTO steps (run_id, body) SELECT * FROM unnest(?::bytea[], ?::bytea[])",
           step_runs_, step_bodies_);
    insert(
        "INSERT INTO audit (sequence, mac, entry) "
        "SELECT * FROM unnest(?::bigint[], ?::bytea[], ?::bytea[])",
        sequences_, macs_, entries_);
  }

 private:
  // Empties the columns.
  void insert(std::string_view sql, auto&... columns) {
    if ((columns.empty() || ...)) return;
    connection_.send(sql, {std::exchange(columns, {}).encoded()...});
  }

  void send_cells() {
    Column keys;
    Column expiries;
    Column values;
    for (const auto& [key, cell] : std::exchange(cells_, {})) {
      if (!*cell) {
        connection_.send("DELETE FROM cells WHERE key = ?", {key});
        continue;
      }
      keys.add(key);
      expiries.add((*cell)->expires_at);
      values.add((*cell)->value);
    }
    insert(
        "INSERT INTO cells (key, expires_at, value) "
        "SELECT * FROM unnest(?::bytea[], ?::bigint[], ?::bytea[]) "
        "ON CONFLICT (key) DO UPDATE SET expires_at = excluded.expires_at, value = excluded.value",
        keys, expiries, values);
  }

  Connection& connection_;
  // The last change of each.
  std::map<std::string_view, const std::optional<Cell>*> cells_;
  Column step_runs_;
  Column step_bodies_;
  Column sequences_;
  Column macs_;
  Column entries_;
};

void send_changes(Connection& connection, std::span<const Backlog::Change> changes) {
  Batch batch(connection);
  for (const Backlog::Change& change : changes) {
    std::visit(batch, change);
  }
  batch.send();
}

// Each depth has its own name, since undoing a part drops the RELEASE of those within it.
Statement savepoint(std::string_view verb, std::size_t depth) {
  return {std::format("{} part_{}", verb, depth)};
}

}  // namespace

void Backlog::query(std::string_view sql, const Parameters& parameters, const Visit& visit) {
  send();
  connection_.query(sql, parameters, visit);
}

void Backlog::change(std::string_view sql, const Parameters& parameters) {
  Statement statement{std::string(sql)};
  const base::Overloaded copy{
      [&](std::int64_t number) { statement.values.emplace_back(number); },
      [&](std::string_view text) { statement.values.emplace_back(std::string(text)); }};
  for (const auto& parameter : parameters) {
    std::visit(copy, parameter);
  }
  add(std::move(statement));
}

std::string Backlog::through(std::string_view table, std::string_view index) const {
  return connection_.through(table, index);
}

void Backlog::add(Change change) {
  changes_.push_back(std::move(change));
  ++additions_;
}

void Backlog::begin_part() {
  parts_.push_back({.start = changes_.size()});
}

void Backlog::keep_part() {
  if (parts_.back().has_savepoint) changes_.emplace_back(savepoint("RELEASE", parts_.size()));
  parts_.pop_back();
}

void Backlog::undo_part() {
  changes_.resize(parts_.back().start);
  if (parts_.back().has_savepoint) changes_.emplace_back(savepoint("ROLLBACK TO", parts_.size()));
  keep_part();
}

void Backlog::send() {
  const std::vector<Change> changes = std::exchange(changes_, {});
  std::size_t sent = 0;
  std::size_t depth = 0;
  for (Part& part : parts_) {
    ++depth;
    const std::size_t start = std::exchange(part.start, 0);
    if (part.has_savepoint || start == changes.size()) continue;
    send_changes(connection_, std::span(changes).subspan(sent, start - sent));
    connection_.send(savepoint("SAVEPOINT", depth).sql);
    part.has_savepoint = true;
    sent = start;
  }
  send_changes(connection_, std::span(changes).subspan(sent));
}

}  // namespace mantlet::store::postgres
