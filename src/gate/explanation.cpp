#include "gate/events.h"
#include "gate/gate.h"
#include "policy/explain.h"

namespace mantlet::gate {

Json Gate::explain(Proposal proposal) const {
  // It completes the action, with the tool's facts and the labels in the store.
  if (proposal.action.is_object()) proposal.action.erase(kTraceContext);
  const Ruling ruling = decide(proposal);
  const policy::Evidence evidence{lockfile() ? &*lockfile() : nullptr,
                                  proposal.input_schema ? &*proposal.input_schema : nullptr};
  Json explanation = policy::explain(policy(), proposal.action, evidence);
  explanation.set("decision", ruling.decision.to_json());
  explanation.set("action", std::move(proposal.action));
  return explanation;
}

}  // namespace mantlet::gate
