#include "telemetry/event_metrics.h"

#include "telemetry/call_events.h"

namespace mantlet::telemetry {
namespace {

using policy::text_at;

constexpr std::size_t kUnconfiguredTools = 200;

}  // namespace

EventMetrics::EventMetrics(const std::vector<std::string>& configured_tools)
    : tools_(configured_tools, kUnconfiguredTools) {
  for (const char* status : {"completed", "failed", "cancelled"}) {
    runs_.add({{"status", status}}, 0);
  }
  for (const char* kind : {"approval", "unknownOutcome"}) {
    requests_.add({{"kind", kind}}, 0);
  }
  for (const char* answer : {"approved", "denied", "expired", "happened", "retry", "fail"}) {
    verdicts_.add({{"answer", answer}}, 0);
  }
  for (Counter* counter : {&recoveries_, &unknown_outcomes_, &redactions_}) {
    counter->add({}, 0);
  }
}

void EventMetrics::hear(const Json& event) {
  const std::string_view type = text_at(event, "type");
  if (const Json* count = event.find("outputRedactionCount")) {
    redactions_.add({}, count->as_number());
  }
  if (type == "run.finished") {
    runs_.add({{"status", text_at(event, "status")}});
  } else if (type == "run.cancelled") {
    runs_.add({{"status", "cancelled"}});
  } else if (type == "run.recovered") {
    recoveries_.add({});
  } else if (type == "action.outcome_unknown") {
    unknown_outcomes_.add({});
  } else if (type == "approval.requested") {
    const bool is_unknown = text_at(event, "kind") == "unknownOutcome";
    requests_.add({{"kind", is_unknown ? "unknownOutcome" : "approval"}});
  } else if (type == "approval.resolved") {
    verdicts_.add({{"answer", text_at(event, "outcome")}});
  } else if (type == "approval.approved" || type == "approval.denied" ||
             type == "approval.expired") {
    verdicts_.add({{"answer", type.substr(type.find('.') + 1)}});
  } else {
    count_call(type, event);
  }
}

void EventMetrics::count_call(std::string_view type, const Json& event) {
  const std::string_view decision = decision_in(type);
  const std::string_view outcome = outcome_in(type);
  if (decision.empty() && outcome.empty()) return;
  const std::string tool = tools_.label_for(tool_in(event));
  if (!decision.empty()) return decisions_.add({{"tool", tool}, {"decision", decision}});
  calls_.add({{"tool", tool}, {"outcome", outcome}});
  if (outcome != "interrupted") durations_.observe({{"tool", tool}}, duration_ms_in(event) / 1000);
}

void EventMetrics::write(Exposition& out) const {
  for (const Counter* counter : {&runs_, &recoveries_, &decisions_, &calls_, &requests_, &verdicts_,
                                 &unknown_outcomes_, &redactions_}) {
    counter->write(out);
  }
  durations_.write(out);
}

}  // namespace mantlet::telemetry
