#pragma once

#include <string>
#include <vector>

#include "mantlet/json.h"
#include "telemetry/metrics.h"

namespace mantlet::telemetry {

// Counts the audit events of this process. Safe to share between threads.
class EventMetrics {
 public:
  // `configured_tools` are dotted names.
  explicit EventMetrics(const std::vector<std::string>& configured_tools);

  void hear(const Json& event);
  void write(Exposition& out) const;

 private:
  void count_call(std::string_view type, const Json& event);

  Vocabulary tools_;
  Counter runs_{{"mantlet_runs_total", "Runs that have ended, by status."}};
  Counter recoveries_{{"mantlet_runs_recovered_total", "Runs taken over after a crash or a stop."}};
  Counter decisions_{{"mantlet_tool_decisions_total", "Tool calls, by the gate's decision."}};
  Counter calls_{{"mantlet_tool_calls_total", "Permitted tool calls, by how they ended."}};
  Histogram durations_{{"mantlet_tool_call_duration_seconds", "How long tools took."}};
  Counter requests_{{"mantlet_approvals_requested_total", "Items put in the inbox, by kind."}};
  Counter verdicts_{{"mantlet_approvals_decided_total", "Items of the inbox, by their answer."}};
  Counter unknown_outcomes_{
      {"mantlet_unknown_outcomes_total", "Calls whose outcome a crash has left unknown."}};
  Counter redactions_{{"mantlet_redactions_total", "Pieces of results that were redacted."}};
};

}  // namespace mantlet::telemetry
