#include "store/postgres/whole_tables.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <format>

#include "store/copy.h"
#include "store/postgres/schema.h"
#include "store/postgres/write_lock.h"
#include "store/postgres/writer.h"
#include "store/sqlite/connection.h"
#include "store/sqlite/schema.h"

namespace mantlet::store {
namespace {

namespace fs = std::filesystem;

// Both kinds of database have these. Positions are kept, since records and page tokens name them.
struct Table {
  std::string_view name;
  std::string_view integers;
  std::string_view texts;
};

constexpr std::array kTables{
    Table{"cells", "expires_at", "key, value"},
    Table{"approvals", "position, created_at, expires_at",
          "id, call_key, scope_key, run_id, status, tenant, body"},
    Table{"runs", "position, attempt, created_at, expires_at", "id, status, tenant, body, state"},
    Table{"steps", "position", "run_id, body"},
    Table{"resources", "position, created_at, expires_at", "kind, id, tenant, name, status, body"},
    Table{"audit", "sequence", "mac, entry"},
};

constexpr std::size_t kBytesInFlight = 1 << 20;
constexpr std::size_t kRowOverheadBytes = 256;

int count_columns(std::string_view list) {
  return 1 + static_cast<int>(std::ranges::count(list, ','));
}

// Calls `pause` after each megabyte or so.
std::int64_t copy_table(const Table& table, Session& from, Session& to,
                        const std::function<void()>& pause) {
  const int integers = count_columns(table.integers);
  const int columns = integers + count_columns(table.texts);
  std::string marks = "?";
  for (int column = 1; column < columns; ++column) {
    marks += ", ?";
  }
  const std::string names = std::format("{}, {}", table.integers, table.texts);
  const std::string insert =
      std::format("INSERT INTO {} ({}) VALUES ({})", table.name, names, marks);

  std::int64_t rows = 0;
  std::size_t bytes = 0;
  from.query(std::format("SELECT {} FROM {}", names, table.name), {}, [&](const Row& row) {
    Parameters values;
    for (int column = 0; column < integers; ++column) {
      values.emplace_back(row.integer(column));
    }
    for (int column = integers; column < columns; ++column) {
      values.emplace_back(row.bytes(column));
      bytes += row.bytes(column).size();
    }
    to.change(insert, values);
    ++rows;
    bytes += kRowOverheadBytes;
    if (bytes < kBytesInFlight) return;
    bytes = 0;
    pause();
  });
  return rows;
}

void begin_long_read(postgres::Connection& connection) {
  connection.send(postgres::kBeginReading);
  connection.allow_long_statements();
}

// Their records could be copied, and then never changed.
void refuse_long_tenants(Session& source) {
  source.query(
      "SELECT tenant FROM approvals UNION SELECT tenant FROM runs UNION SELECT tenant FROM "
      "resources",
      {}, [](const Row& row) { postgres::check_length("a tenant's id", row.bytes(0)); });
}

void refuse_if_used(postgres::Connection& target) {
  // They are no records of the user's.
  target.send("DELETE FROM cells WHERE position(?::bytea IN key) = 1", {postgres::kReceiptPrefix});
  for (const Table& table : kTables) {
    if (target.integer(std::format("SELECT 1 FROM {} LIMIT 1", table.name)) == 0) continue;
    throw Unavailable(postgres::describe_failure(
        target.url(), std::format("it has records already, in mantlet.{}. Give a database that "
                                  "Mantlet has not used",
                                  table.name)));
  }
}

}  // namespace

std::map<std::string, std::int64_t> copy_into(const std::string& sqlite_path,
                                              const std::string& url) {
  if (!fs::exists(sqlite_path)) throw Unavailable("There is no database at " + sqlite_path + ".");
  Connection source(fs::absolute(sqlite_path));
  prepare_schema(source);
  postgres::Connection target(url);
  postgres::prepare_schema(target);

  postgres::take_turn(target);
  target.allow_long_statements();
  refuse_if_used(target);
  std::map<std::string, std::int64_t> counts;
  source.reading([&] {
    refuse_long_tenants(source);
    for (const Table& table : kTables) {
      counts[std::string(table.name)] = copy_table(table, source, target, [&] { target.await(); });
      if (!table.integers.starts_with("position")) continue;
      const std::int64_t highest_ever =
          source.integer("SELECT seq FROM sqlite_sequence WHERE name = ?", {table.name});
      target.send(std::format("SELECT setval(pg_get_serial_sequence('{0}', 'position'), "
                              "greatest(max(position), ?, 1)) FROM {0}",
                              table.name),
                  {highest_ever});
    }
  });
  target.commit();
  return counts;
}

void postgres::copy_to_file(const std::string& url, const std::string& path) {
  postgres::Connection source(url);
  postgres::prepare_schema(source);
  begin_long_read(source);
  // The copy of an empty database is a file with the tables, made as any other backup is.
  store::Connection empty{std::string(kInMemory)};
  store::prepare_schema(empty);
  empty.copy_to(path);
  try {
    store::Connection target(fs::absolute(path));
    target.writing([&] {
      for (const Table& table : kTables) {
        copy_table(table, source, target, [] {});
      }
    });
  } catch (...) {
    ::unlink(path.c_str());
    throw;
  }
}

// PostgreSQL checks each page, and each value that it has compressed, as it reads them.
std::vector<std::string> postgres::find_damage(const std::string& url) {
  std::vector<std::string> findings;
  for (const Table& table : kTables) {
    postgres::Connection connection(url);
    begin_long_read(connection);
    try {
      connection.query(std::format("SELECT {} FROM {}", table.texts, table.name), {},
                       [](const Row&) {});
    } catch (const Refused& refusal) {
      if (!refusal.sqlstate.starts_with("XX")) throw;
      findings.emplace_back(refusal.what());
    }
  }
  return findings;
}

}  // namespace mantlet::store
