#include "policy/decision.h"

#include "base/clock.h"
#include "value/json_text.h"

namespace mantlet::policy {
namespace {

// Calls `visit` with the name and the value of each member of a decision's JSON.
template <typename Visit>
void visit_members(const Decision& decision, Visit visit) {
  constexpr std::string_view kObserved[] = {"would_allow", "would_require_approval", "would_deny"};
  const auto visit_text = [&visit](std::string_view key, std::string_view text) {
    visit(key, text);
  };
  visit_text("id", decision.id);
  visit_text("effect", name_of(decision.is_enforced() ? decision.effect : Effect::Allow));
  if (decision.mode == Mode::Monitor) {
    visit_text("observedEffect", kObserved[static_cast<int>(decision.effect)]);
  }
  visit_text("mode", name_of(decision.mode));
  visit_text("ruleId", decision.rule_id);
  visit_text("reasonCode", decision.reason_code);
  visit_text("message", decision.message);
  visit("risk", decision.risk);
  visit("obligations", Json(decision.obligations));
  if (decision.policy != nullptr) {
    visit_text("policyVersion", decision.policy->version());
    visit_text("policyHash", decision.policy->hash());
  }
  visit_text("actionHash", decision.action_hash);
  visit_text("evaluatedAt", base::to_timestamp(decision.evaluated_at_ms));
  visit("durationMs", Json(decision.duration_ms));
  for (const auto& [key, value] : decision.details.as_object()) {
    visit(key, value);
  }
}

void append(std::string& out, std::string_view text) {
  value::append_string(out, text);
}

void append(std::string& out, const Json& json) {
  out += json.dump();
}

}  // namespace

void Decision::overrule(Effect new_effect, std::string new_rule_id, std::string new_reason_code,
                        std::string new_message) {
  effect = new_effect;
  rule_id = std::move(new_rule_id);
  reason_code = std::move(new_reason_code);
  message = std::move(new_message);
  obligations.clear();
}

Json Decision::to_json() const {
  Json::Object members;
  members.reserve(14 + details.as_object().size());
  visit_members(*this, [&members](std::string_view key, const auto& value) {
    members.emplace_back(key, value);
  });
  return members;
}

std::string Decision::dump() const {
  std::string out;
  out.reserve(1000);
  visit_members(*this, [&out](std::string_view key, const auto& value) {
    // The keys are ours, and need no escapes.
    out.append(out.empty() ? "{\"" : ",\"").append(key).append("\":");
    append(out, value);
  });
  out += '}';
  return out;
}

}  // namespace mantlet::policy
