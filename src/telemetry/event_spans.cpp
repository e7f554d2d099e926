#include "telemetry/event_spans.h"

#include <algorithm>
#include <array>

#include "base/clock.h"
#include "base/text.h"
#include "telemetry/call_events.h"

namespace mantlet::telemetry {
namespace {

using policy::text_at;

// A client that decides through the API may never report an outcome.
constexpr std::size_t kMaxOpenCalls = 8192;
constexpr std::size_t kMaxSpanTextBytes = 256;
constexpr std::int64_t kNsPerMs = 1'000'000;
constexpr std::int64_t kLateNs = 1000 * kNsPerMs;

// Each is a span of no length.
constexpr auto kMilestones =
    std::to_array<std::string_view>({"run.finished", "run.recovered", "action.outcome_unknown"});

// The members of an event that are exported, with the names of their attributes.
constexpr auto kAttributes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"actionId", "gen_ai.tool.call.id"},
    {"runId", "mantlet.run.id"},
    {"sandboxId", "mantlet.sandbox.id"},
    {"tenantId", "mantlet.tenant.id"},
    {"decisionId", "mantlet.decision.id"},
    {"ruleId", "mantlet.rule.id"},
    {"reasonCode", "mantlet.reason"},
    {"approvalId", "mantlet.approval.id"},
    {"status", "mantlet.run.status"},
    {"errorCode", "error.type"},
    {"outputRedactionCount", "mantlet.redactions"},
});

std::string bounded(std::string_view text) {
  return base::to_bounded_utf8(text, kMaxSpanTextBytes);
}

// The first value stays, so a filter's rule does not hide the policy's.
void note(Span& span, std::string_view name, Json value) {
  const auto is_same = [&](const auto& attribute) { return attribute.first == name; };
  if (std::ranges::any_of(span.attributes, is_same)) return;
  span.attributes.emplace_back(name, std::move(value));
}

void note_members(Span& span, const Json& event) {
  if (event.find("toolName") != nullptr) note(span, "gen_ai.tool.name", bounded(tool_in(event)));
  for (const auto& [member, name] : kAttributes) {
    const Json* value = event.find(member);
    if (value == nullptr) continue;
    if (value->is_string()) note(span, name, bounded(value->as_string()));
    if (value->is_number() && member == "outputRedactionCount") note(span, name, *value);
  }
}

// An event's own time has only milliseconds, so it counts only if the store has held it up.
std::int64_t time_of(const Json& event) {
  const std::int64_t now = wall_time_ns();
  const auto stamped = base::from_timestamp(text_at(event, "timestamp"));
  return stamped && now - *stamped * kNsPerMs > kLateNs ? *stamped * kNsPerMs : now;
}

Span milestone_span(const TraceContext& request, const Json& event) {
  const std::int64_t time = time_of(event);
  Span span{.context = request.child(),
            .parent_id = request.span_id,
            .name = std::string(text_at(event, "type")),
            .start_ns = time,
            .end_ns = time,
            .has_failed = text_at(event, "status") == "failed"};
  note_members(span, event);
  return span;
}

// It covers the event's `durationMs`, and is named as OpenTelemetry names an agent's tool calls.
Span call_span(const TraceContext& request, const Json& event) {
  const std::int64_t end = time_of(event);
  return {.context = request.child_for(text_at(event, "decisionId")),
          .parent_id = request.span_id,
          .name = "execute_tool " + bounded(tool_in(event)),
          .start_ns = end - static_cast<std::int64_t>(duration_ms_in(event) * kNsPerMs),
          .end_ns = end,
          .attributes = {{"gen_ai.operation.name", "execute_tool"}}};
}

}  // namespace

EventSpans::~EventSpans() {
  for (Span& call : open_calls_) {
    exporter_.add(std::move(call));
  }
}

void EventSpans::hear(const Json& event) {
  const std::optional<TraceContext> request = TraceContext::read(event);
  if (!request || !request->is_sampled) return;
  const std::string_view type = text_at(event, "type");
  if (std::ranges::contains(kMilestones, type)) {
    exporter_.add(milestone_span(*request, event));
  } else if (const std::string_view decision = decision_in(type); !decision.empty()) {
    Span call = call_span(*request, event);
    note(call, "mantlet.decision", decision);
    note_members(call, event);
    call.has_failed = decision == "deny";
    if (decision == "allow") return keep_open(std::move(call));
    exporter_.add(std::move(call));
  } else if (const std::string_view outcome = outcome_in(type); !outcome.empty()) {
    const Span ending = call_span(*request, event);
    Span call = take_open(ending.context.span_id).value_or(ending);
    call.end_ns = std::max(ending.end_ns, call.start_ns);
    note(call, "mantlet.outcome", outcome);
    note_members(call, event);
    call.has_failed = outcome == "failed";
    exporter_.add(std::move(call));
  }
}

void EventSpans::keep_open(Span call) {
  const std::lock_guard lock(mutex_);
  if (open_calls_.size() == kMaxOpenCalls) {
    places_.erase(open_calls_.front().context.span_id);
    exporter_.add(std::move(open_calls_.front()));
    open_calls_.pop_front();
  }
  const auto place = open_calls_.insert(open_calls_.end(), std::move(call));
  places_[place->context.span_id] = place;
}

std::optional<Span> EventSpans::take_open(const std::string& span_id) {
  const std::lock_guard lock(mutex_);
  const auto found = places_.extract(span_id);
  if (!found) return std::nullopt;
  Span call = std::move(*found.mapped());
  open_calls_.erase(found.mapped());
  return call;
}

}  // namespace mantlet::telemetry
