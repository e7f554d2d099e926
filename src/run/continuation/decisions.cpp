#include "run/continuation/decisions.h"

#include "base/text.h"
#include "run/errors.h"

namespace mantlet::run {

Decisions match_resolutions(const Request& request, const Ledger& ledger) {
  std::map<std::string, std::uint32_t> pending;
  std::uint32_t index = 0;
  for (const LedgerCall& call : ledger.calls) {
    ++index;
    if (call.status == LedgerCall::Status::Interrupted) pending[interruption_id(index)] = index;
  }
  if (request.resolutions.empty()) {
    throw protocol_error(
        "A continuation requires at least one resolution for a pending interruption.",
        Json::Object{{"pending", pending.size()}, {"received", 0}});
  }

  Decisions decisions;
  for (const auto& [id, value] : request.resolutions) {
    const auto interruption = pending.extract(id);
    if (!interruption) {
      throw protocol_error(
          "A resolution does not match exactly one pending interruption.",
          Json::Object{{"interruptionId", base::to_bounded_utf8(id, wire::kMaxNameBytes)}});
    }
    request.check_size("Resolution \"" + id + "\"", value);
    decisions[interruption.mapped()] = value;
  }
  return decisions;
}

}  // namespace mantlet::run
