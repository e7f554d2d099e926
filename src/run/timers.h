#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "run/ledger.h"
#include "run/schedule.h"

namespace mantlet::run {

// A program's timers. Those that the ledger records as fired or cleared do not run again.
class Timers {
 public:
  explicit Timers(Ledger& ledger);

  // Throws std::invalid_argument if the worker has not kept to the limit.
  void set(std::uint32_t delay_ms, base::Instant now);
  void clear(std::uint32_t id) { pending_.set(id, base::kNever); }
  void clear_all() { pending_ = {}; }

  std::optional<std::uint32_t> take_due(base::Instant now) { return pending_.take_due(now); }
  base::Instant next_due() const { return pending_.earliest(); }

  // Writes the pending ones into the ledger.
  void suspend(base::Instant now);

 private:
  Ledger& ledger_;
  Schedule<std::uint32_t> pending_;
  std::set<std::uint32_t> fired_;
  std::uint32_t created_ = 0;
};

}  // namespace mantlet::run
