// What an audit event says of a tool call.

#pragma once

#include <string>
#include <string_view>

#include "policy/conditions.h"

namespace mantlet::telemetry {

// `allow`, `deny` or `require_approval`, or empty if the event is no decision.
inline std::string_view decision_in(std::string_view type) {
  if (type == "action.allowed") return "allow";
  if (type == "action.denied") return "deny";
  return type == "action.approval_required" ? "require_approval" : "";
}

// Empty if the event is not the end of a call.
inline std::string_view outcome_in(std::string_view type) {
  for (const std::string_view ending :
       {"action.completed", "action.failed", "action.interrupted", "action.abandoned"}) {
    if (type == ending) return ending.substr(ending.find('.') + 1);
  }
  return "";
}

inline std::string tool_in(const Json& event) {
  return std::string(policy::text_at(event, "serverId"))
      .append(".")
      .append(policy::text_at(event, "toolName"));
}

// A client reports the durations of its own calls, so one may be absurd.
inline double duration_ms_in(const Json& event) {
  constexpr double kYearMs = 365.0 * 24 * 60 * 60 * 1000;
  const Json* duration = event.find("durationMs");
  const double given = duration != nullptr && duration->is_number() ? duration->as_number() : 0;
  return given >= 0 && given <= kYearMs ? given : 0;
}

}  // namespace mantlet::telemetry
