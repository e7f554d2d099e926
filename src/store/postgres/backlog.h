// The changes of a transaction that have not been sent. They go when a query needs them, or with
// the commit, and by then many steps, entries and cells share one statement each. A part that is
// undone before any of it was sent needs no savepoint.

#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "store/postgres/connection.h"
#include "store/store.h"

namespace mantlet::store::postgres {

struct Cell {
  std::string value;
  std::int64_t expires_at = 0;
};

struct CellChange {
  std::string key;
  // Absent to erase it.
  std::optional<Cell> cell;
};

struct NewStep {
  std::string run_id;
  std::string body;
};

struct Statement {
  std::string sql;
  std::vector<std::variant<std::int64_t, std::string>> values;
};

class Backlog final : public Session {
 public:
  using Change = std::variant<CellChange, NewStep, AuditRecord, Statement>;

  explicit Backlog(Connection& connection) : connection_(connection) {}

  void query(std::string_view sql, const Parameters& parameters, const Visit& visit) override;
  void change(std::string_view sql, const Parameters& parameters) override;
  std::string through(std::string_view table, std::string_view index) const override;

  void add(Change change);
  // How many have been added, undone or not.
  std::size_t additions() const { return additions_; }

  // Parts nest. Each ends with one of the other two.
  void begin_part();
  void keep_part();
  void undo_part();

  // Queues them all on the connection, and does not wait.
  void send();

 private:
  struct Part {
    // In `changes_`.
    std::size_t start = 0;
    bool has_savepoint = false;
  };

  Connection& connection_;
  std::vector<Change> changes_;
  std::vector<Part> parts_;
  std::size_t additions_ = 0;
};

}  // namespace mantlet::store::postgres
