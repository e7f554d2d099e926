#include "run/timers.h"

#include <algorithm>
#include <ranges>
#include <stdexcept>

namespace mantlet::run {

// After a crash, these include some that the last save knew as pending, or did not know.
Timers::Timers(Ledger& ledger)
    : ledger_(ledger),
      fired_(std::from_range, ledger.fired_timers | std::views::transform(&FiredTimer::id)) {}

void Timers::set(std::uint32_t delay_ms, base::Instant now) {
  if (pending_.all().size() >= wire::kMaxPendingTimers) {
    throw std::invalid_argument("too many timers are pending");
  }
  const std::uint32_t id = ++created_;
  if (fired_.contains(id)) return;
  if (id <= ledger_.timers_created) {
    const auto recorded = ledger_.pending_timers.find(id);
    if (recorded == ledger_.pending_timers.end()) return;
    delay_ms = recorded->second;
  }
  pending_.set(id, now + base::Milliseconds(delay_ms));
}

void Timers::suspend(base::Instant now) {
  ledger_.timers_created = std::max(ledger_.timers_created, created_);
  ledger_.pending_timers.clear();
  for (const auto& [id, due] : pending_.all()) {
    const auto left = std::chrono::ceil<base::Milliseconds>(std::max(due, now) - now);
    ledger_.pending_timers[id] = static_cast<std::uint32_t>(left.count());
  }
}

}  // namespace mantlet::run
