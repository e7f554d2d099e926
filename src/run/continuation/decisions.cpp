#include "run/continuation/decisions.h"

#include "base/text.h"
#include "gate/proposal.h"
#include "run/errors.h"
#include "value/convert.h"

namespace mantlet::run {
namespace {

// A mistake is found here, before the token is spent.
void check_answers_approval(const std::string& resolution) {
  try {
    gate::Proposal unused;
    gate::read_resolution(value::to_json(resolution), unused);
  } catch (const std::invalid_argument& mistake) {
    throw protocol_error(mistake.what());
  }
}

}  // namespace

Decisions match_resolutions(const Request& request, const Ledger& ledger) {
  std::map<std::string, std::uint32_t> pending;
  std::uint32_t index = 0;
  for (const LedgerCall& call : ledger.calls) {
    ++index;
    if (call.status == LedgerCall::Status::Interrupted) pending[interruption_id(index)] = index;
  }
  Decisions decisions;
  if (request.resolutions.empty()) {
    for (const auto& [id, position] : pending) {
      const LedgerCall& call = ledger.calls[position - 1];
      if (call.awaits_approval || call.sign_in) decisions[position] = "";
    }
    if (!decisions.empty()) return decisions;
    throw protocol_error(
        "A continuation requires at least one resolution for a pending interruption.",
        Json::Object{{"pending", pending.size()}, {"received", 0}});
  }

  for (const auto& [id, value] : request.resolutions) {
    const auto interruption = pending.extract(id);
    if (!interruption) {
      throw protocol_error(
          "A resolution does not match exactly one pending interruption.",
          Json::Object{{"interruptionId", base::to_bounded_utf8(id, wire::kMaxNameBytes)}});
    }
    request.check_size("Resolution \"" + id + "\"", value);
    if (ledger.calls[interruption.mapped() - 1].awaits_approval) check_answers_approval(value);
    decisions[interruption.mapped()] = value;
  }
  return decisions;
}

}  // namespace mantlet::run
