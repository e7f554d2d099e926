// What a writer has lately read or written of cells and of the audit log's head. Every step of a
// run needs both, and a round trip for each would be most of its cost. It is true for as long as
// nobody else writes, and after that it says what is worth fetching together.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "store/postgres/backlog.h"

namespace mantlet::store::postgres {

class Recollection {
 public:
  // Before each transaction. `turn` is from take_turn.
  void begin(std::int64_t turn);
  // Once that is committed.
  void confirm() { confirmed_turn_ = turn_; }
  // From here on, nothing counts as known.
  void outdate();

  // Null if it is not known. A cell can be known to be absent.
  const std::optional<Cell>* find(std::string_view key);
  void note(std::string_view key, std::optional<Cell> cell);
  // Some keys that `find` has lately been asked for, and that are no longer known.
  std::vector<std::string> wanted_keys() const;

  // The outer one is absent if it is not known.
  std::optional<std::optional<AuditRecord>> audit_head;

 private:
  struct Entry {
    std::optional<Cell> cell;
    bool is_known = false;
    base::Instant wanted_at;
  };

  Entry& entry_of(std::string_view key);

  std::map<std::string, Entry, std::less<>> cells_;
  std::int64_t turn_ = 0;
  std::optional<std::int64_t> confirmed_turn_;
  base::Instant began_at_;
  base::Instant next_sweep_;
};

}  // namespace mantlet::store::postgres
