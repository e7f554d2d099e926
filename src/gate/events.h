// What the audit log and event sinks are told. INVARIANT: no argument and no result is among it.

#pragma once

#include <string_view>

#include "gate/approval.h"
#include "policy/decision.h"

namespace mantlet::gate {

// The member of a context or an action that holds W3C's {traceparent, tracestate?}.
inline constexpr std::string_view kTraceContext = "traceContext";

// Says who called what. `run_id` may be empty.
Json action_event(std::string_view type, const Json& action, std::string_view run_id);

// `action_event` does this itself.
void add_trace_fields(Json& event, const Json& action);

// `action.allowed`, `action.denied` or `action.approval_required`, and those that follow from it.
Json::Array decision_events(const Json& action, std::string_view run_id,
                            const policy::Decision& decision);

Json approval_event(std::string_view type, const Approval& approval);

// `approval.approved` or `approval.denied`.
Json verdict_event(const Approval& approval);

// Adds the members of an output summary.
void add_output_fields(Json& event, const Json& summary);

}  // namespace mantlet::gate
