#include <algorithm>
#include <stdexcept>

#include "base/clock.h"
#include "base/crypto.h"
#include "policy/decision.h"
#include "policy/prechecks.h"
#include "policy/risk.h"
#include "policy/rule_index.h"
#include "value/canonical.h"

namespace mantlet::policy {
namespace {

// In the order of Effect.
constexpr const char* kRuleReasons[] = {"policy.explicit_allow", "approval.required",
                                        "policy.explicit_deny"};

// Returns the rule that decides, if any, and gathers the labels of all that match.
const Rule* match_rules(const Policy& policy, const Json& action,
                        std::vector<std::string>& labels) {
  const Rule* winner = nullptr;
  for (const std::size_t place : policy.index().candidates(action)) {
    const Rule& rule = policy.rules()[place];
    if (winner != nullptr && rule.labels.empty()) continue;
    const Truth truth = rule.conditions.test(action);
    if (winner == nullptr && rule.applies_if(truth)) winner = &rule;
    if (Rule::labels_if(truth)) labels.append_range(rule.labels);
  }
  std::ranges::sort(labels);
  labels.erase(std::ranges::unique(labels).begin(), labels.end());
  return winner;
}

void apply_rules(Decision& decision, const Json& action) {
  const Policy& policy = *decision.policy;
  const Rule* rule = match_rules(policy, action, decision.labels);
  if (rule == nullptr) {
    const Effect effect = policy.default_effect();
    decision.overrule(effect, "policy.default",
                      effect == Effect::Deny ? "policy.no_matching_allow" : "policy.default_effect",
                      "No rule matches, and the default is " + std::string(name_of(effect)) + ".");
    return;
  }
  decision.overrule(rule->effect, rule->id, kRuleReasons[static_cast<int>(rule->effect)],
                    rule->message);
  decision.obligations = rule->obligations;
  if (rule->effect == Effect::RequireApproval) decision.approval = &*rule->approval;
}

void apply_unless_milder(Decision& decision, std::optional<Finding> finding) {
  if (!finding || finding->effect < decision.effect) return;
  decision.overrule(finding->effect, std::move(finding->rule_id), std::move(finding->reason_code),
                    std::move(finding->message));
}

// The strictest effect applies, and a later step gives the reason on a tie.
void judge(Decision& decision, const Json& action, const Evidence& evidence) {
  if (!action.is_object()) throw std::invalid_argument("it is not an object");
  const Policy& policy = *decision.policy;
  apply_rules(decision, action);
  apply_unless_milder(decision, check_identity(policy, action));

  std::optional<Finding> drift = check_integrity(policy, evidence.lockfile, action);
  decision.differs_from_lockfile = drift.has_value();
  apply_unless_milder(decision, std::move(drift));

  if (evidence.input_schema != nullptr) {
    apply_unless_milder(decision, check_arguments(*evidence.input_schema, action));
  }
}

}  // namespace

Decision decide(const Policy& policy, const Json& action, const Evidence& evidence) {
  const Mode mode = policy.mode();
  const base::Instant started = base::now();
  const RuntimeSettings& runtime = policy.runtime();
  Decision decision{.policy = &policy, .mode = mode, .evaluated_at_ms = base::wall_time_ms()};
  try {
    decision.id = base::random_uuid();
    decision.risk = assess_risk(action);
    decision.action_hash = value::hash(action);
    if (mode != Mode::Off) judge(decision, action, evidence);
  } catch (const std::exception& failure) {
    decision.overrule(runtime.on_evaluation_error, "system.evaluation_error",
                      "runtime.internal_error",
                      std::string("The action could not be evaluated: ") + failure.what() + ".");
  }

  const auto elapsed = std::chrono::floor<std::chrono::microseconds>(base::now() - started);
  decision.duration_ms = static_cast<double>(elapsed.count()) / 1000;
  if (mode == Mode::Off) {
    decision.overrule(Effect::Allow, "system.off", "runtime.off", "The policy is switched off.");
  } else if (runtime.max_decision_ms && elapsed > base::Milliseconds(*runtime.max_decision_ms)) {
    decision.overrule(runtime.on_decision_timeout, "system.decision_timeout",
                      "runtime.decision_timeout", "The decision took longer than maxDecisionMs.");
  }
  if (decision.effect != Effect::RequireApproval) decision.approval = nullptr;
  return decision;
}

}  // namespace mantlet::policy
