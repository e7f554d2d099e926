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

// The calls for which the core asks again by itself.
Decisions unattended_decisions(const Ledger& ledger) {
  Decisions decisions;
  std::uint32_t index = 0;
  for (const LedgerCall& call : ledger.calls) {
    ++index;
    const bool waits_for_gate = call.awaits_approval || call.sign_in || call.doubt;
    const bool goes_on = call.status == LedgerCall::Status::Pending ||
                         (call.status == LedgerCall::Status::Interrupted && waits_for_gate);
    if (goes_on) decisions[index] = "";
  }
  return decisions;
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
    decisions = unattended_decisions(ledger);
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
    const LedgerCall& call = ledger.calls[interruption.mapped() - 1];
    if (call.doubt) {
      throw protocol_error(id +
                           " is an unknown outcome. Settle it with approvals.resolve, and "
                           "then resume with no resolution for it.");
    }
    if (call.awaits_approval) check_answers_approval(value);
    decisions[interruption.mapped()] = value;
  }
  return decisions;
}

Decisions decisions_after_crash(const Request& request, const Ledger& ledger) {
  Decisions decisions;
  if (!request.resolutions.empty()) decisions = match_resolutions(request, ledger);
  decisions.merge(unattended_decisions(ledger));
  return decisions;
}

}  // namespace mantlet::run
