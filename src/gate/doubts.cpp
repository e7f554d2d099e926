// Calls that were let through, and whose end a crash has hidden.

#include "base/clock.h"
#include "base/crypto.h"
#include "gate/events.h"
#include "gate/gate.h"
#include "gate/hearing.h"

namespace mantlet::gate {
namespace {

// No answer is safe to assume, so in effect it waits for ever.
constexpr std::int64_t kLifeMs = 3650LL * 24 * 60 * 60 * 1000;

}  // namespace

bool Gate::is_idempotent(const Proposal& proposal) const {
  return parts_.catalog.is_idempotent(proposal.action);
}

Approval Gate::doubt(Proposal proposal, Json::Array& events) const {
  const policy::Decision decision = decide(proposal).decision;
  const std::int64_t now = base::wall_time_ms();
  Approval question{.id = base::random_uuid(),
                    .call_key = call_key_of(proposal, "doubt"),
                    .scope_key = std::string(name_of(Approval::Kind::UnknownOutcome)),
                    .run_id = proposal.run_id,
                    .created_at = now,
                    .expires_at = now + kLifeMs,
                    .subject = subject_of(proposal.action, decision),
                    .rule_id = "system.unknown_outcome",
                    .kind = Approval::Kind::UnknownOutcome};
  question.subject.set("scope", "once");
  question.subject.set("message",
                       "This call had begun when its process stopped, so it may or may "
                       "not have taken effect.");

  const auto work = [&](store::Transaction& transaction, Json::Array& entries) {
    // A retry makes the call anew, so it is for those who had to agree to the call.
    if (decision.approval != nullptr) question.approvers = decision.approval->approvers;
    const auto earlier = transaction.approvals({.call_key = call_key_of(proposal, ""), .limit = 1});
    if (question.approvers.empty() && !earlier.empty()) {
      question.approvers = Approval::from_record(earlier.front(), now).approvers;
    }
    transaction.put(question.to_record());
    entries.push_back(approval_event("action.outcome_unknown", question));
    add_trace_fields(entries.back(), proposal.action);
    entries.push_back(approval_event("approval.requested", question));
    entries.back().set("kind", name_of(question.kind));
  };
  events.append_range(journal().commit(store::Durability::Power, work));
  return question;
}

Approval Gate::take_finding(const std::string& approval_id) const {
  Approval question;
  store().write(store::Durability::Power, [&](store::Transaction& transaction) {
    question = inbox().get(approval_id);
    if (!question.finding || question.was_delivered) return;
    Approval taken = question;
    if (taken.is_open()) taken.spend();
    taken.was_delivered = true;
    taken.result.reset();
    transaction.put(taken.to_record());
  });
  return question;
}

}  // namespace mantlet::gate
