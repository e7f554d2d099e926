// What the tables need of a database. Statements are in the SQL that SQLite and PostgreSQL share,
// with SQLite's `?` and `?N` for parameters.

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace mantlet::store {

// Text is any bytes, and is borrowed for the length of the call.
using Parameters = std::vector<std::variant<std::int64_t, std::string_view>>;

// Columns count from 0. NULL is 0, or empty.
class Row {
 public:
  virtual ~Row() = default;

  virtual std::int64_t integer(int column) const = 0;
  // It lasts as long as the row.
  virtual std::string_view bytes(int column) const = 0;
  std::string text(int column) const { return std::string(bytes(column)); }
};

using Visit = std::function<void(const Row&)>;

// For one thread at a time. Its functions throw Unavailable.
class Session {
 public:
  virtual ~Session() = default;

  virtual void query(std::string_view sql, const Parameters& parameters, const Visit& visit) = 0;
  // Within a transaction. Its failure may show only later, and then fails the whole transaction.
  virtual void change(std::string_view sql, const Parameters& parameters) = 0;

  // What follows FROM, up to where a condition goes, so that `TABLE_by_INDEX` is used and no other.
  virtual std::string through(std::string_view table, std::string_view index) const = 0;

  // The first column of the only row.
  std::int64_t integer(std::string_view sql, const Parameters& parameters = {}) {
    std::int64_t number = 0;
    query(sql, parameters, [&](const Row& row) { number = row.integer(0); });
    return number;
  }
};

}  // namespace mantlet::store
