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
    const std::uint32_t max_bytes = request.limits.max_host_function_output_bytes;
    if (value.size() > max_bytes) {
      throw too_large_error("Resolution \"" + id + "\"", value.size(), max_bytes);
    }
    decisions[interruption.mapped()] = value;
  }
  return decisions;
}

}  // namespace mantlet::run
