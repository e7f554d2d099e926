#include "run/ledger.h"

#include "base/clock.h"
#include "base/crypto.h"
#include "base/text.h"
#include "wire/frames.h"

namespace mantlet::run {

Ledger Ledger::begin() {
  const std::string digits = base::to_hex(base::random_bytes(32));
  return {.logical_run_id = digits.substr(0, 32),
          .started_at_ms = base::wall_time_ms(),
          .random_seed = digits.substr(32)};
}

std::string idempotency_key(const std::string& run_id, std::uint32_t index,
                            const LedgerCall& call) {
  const std::string digest = base::sha256(call.name + ' ' + call.arguments);
  return run_id + ':' + std::to_string(index) + ':' + base::to_hex(digest.substr(0, 8));
}

wire::Reply reply_for(const LedgerCall& call, std::uint32_t index, std::string value) {
  return {.index = index,
          .is_event = call.is_async(),
          .now_ms = call.settlement.at_ms,
          .value = std::move(value),
          .rejection = call.rejection};
}

std::uint32_t append_replay(std::string& frames, const Ledger& ledger) {
  std::map<std::uint32_t, wire::ToGuest> events;
  std::uint32_t index = 0;
  for (const LedgerCall& call : ledger.calls) {
    ++index;
    if (!call.is_settled()) continue;
    if (call.is_async()) {
      events.emplace(call.settlement.order, reply_for(call, index, call.value));
    } else {
      wire::append_frame(frames, reply_for(call, index, call.value));
    }
  }
  for (const FiredTimer& timer : ledger.fired_timers) {
    events.emplace(timer.settlement.order, wire::TimerFired{timer.id, timer.settlement.at_ms});
  }
  for (const auto& [order, event] : events) {
    wire::append_frame(frames, event);
  }
  return static_cast<std::uint32_t>(events.size());
}

}  // namespace mantlet::run
