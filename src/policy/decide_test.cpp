#include <gtest/gtest.h>

#include "policy/test_support.h"

namespace mantlet::policy {
namespace {

// Such as "deny policy.default".
std::string outcome(const Policy& policy, const std::string& action,
                    const Evidence& evidence = {}) {
  const Decision decision = decide(policy, data(action), evidence);
  return std::string(name_of(decision.effect)) + " " + decision.rule_id;
}

TEST(Decide, TheStrictestEffectWinsThenPriorityThenId) {
  const Policy policy = policy_with(R"(rules:
  - {id: any, effect: allow, priority: 100}
  - {id: B, effect: require_approval, approval: {}, when: {n: {greaterThan: 0}}}
  - {id: a, effect: require_approval, approval: {}, when: {n: {greaterThan: 1}}}
  - {id: z, effect: require_approval, approval: {}, priority: 1, when: {n: {greaterThan: 2}}}
  - {id: stop, effect: deny, priority: -100, when: {n: {greaterThan: 3}}})");
  EXPECT_EQ(outcome(policy, "n: 0"), "allow any");
  EXPECT_EQ(outcome(policy, "n: 1"), "require_approval B");
  EXPECT_EQ(outcome(policy, "n: 2"), "require_approval a");
  EXPECT_EQ(outcome(policy, "n: 3"), "require_approval z");
  EXPECT_EQ(outcome(policy, "n: 4"), "deny stop");
  EXPECT_EQ(outcome(policy, "n: text"), "deny stop");
}

TEST(Decide, MonitorModeReportsAndOffModeSkips) {
  const Policy monitoring = policy_with("", "deny", "monitor");
  const Decision decision = decide(monitoring, data("{}"));
  EXPECT_TRUE(decision.goes_ahead());
  EXPECT_EQ(decision.to_json().at("effect"), Json("allow"));
  EXPECT_EQ(decision.to_json().at("observedEffect"), Json("would_deny"));
  EXPECT_EQ(decision.dump(), decision.to_json().dump());
  EXPECT_EQ(outcome(monitoring.in_mode(Mode::Off), "{}"), "allow system.off");
}

TEST(Decide, AMissingIdentityDenies) {
  const Policy policy = policy_with("identity: {require: [tenant.id]}", "allow", "strict");
  const std::string known = "principal: {id: a}, agent: {id: b}, environment: c";
  EXPECT_EQ(outcome(policy, "{tenant: {id: t}, " + known + "}"), "allow policy.default");
  EXPECT_EQ(outcome(policy, "{tenant: {id: ''}, " + known + "}"), "deny system.required_context");
  EXPECT_EQ(outcome(policy, "{tenant: {id: t}}"), "deny system.strict_context");
}

TEST(Decide, ALockfileApprovalDoesNotOverrideADeny) {
  const Policy policy =
      policy_with(R"(integrity: {requireLockfile: true, onUnknownServer: require_approval}
rules:
  - {id: never, effect: deny, when: {n: 1}}
  - {id: ask, effect: require_approval, approval: {approvers: [lead]}, when: {n: 2}})",
                  "allow");
  const lockfile::Lockfile empty(
      yaml("{lockfileVersion: '1', generatedAt: '2025-01-01T00:00:00.000Z', servers: []}"));
  const std::string call = "{server: {id: s}, tool: {name: t}, n: ";
  EXPECT_EQ(outcome(policy, call + "0}"), "deny system.lockfile_required");
  EXPECT_EQ(outcome(policy, call + "0}", {&empty}), "require_approval system.unknown_server");
  EXPECT_EQ(outcome(policy, call + "1}", {&empty}), "deny never");

  const Decision tie = decide(policy, data(call + "2}"), {&empty});
  EXPECT_EQ(tie.rule_id, "system.unknown_server");
  ASSERT_NE(tie.approval, nullptr);
  EXPECT_EQ(tie.approval->approvers, std::vector<std::string>{"lead"});
}

TEST(Decide, ArgumentsMustFitTheSchema) {
  const Policy policy = policy_with("", "allow");
  const schema::Schema numbers(data("type: number"));
  EXPECT_EQ(outcome(policy, "arguments: 1", {.input_schema = &numbers}), "allow policy.default");
  EXPECT_EQ(outcome(policy, "arguments: a", {.input_schema = &numbers}),
            "deny system.argument_schema");
}

TEST(Decide, EveryRuleThatMayMatchAddsItsLabels) {
  const Policy policy = policy_with(R"(rules:
  - {id: first, effect: allow, addLabels: [b]}
  - {id: second, effect: allow, addLabels: [a, b], when: {url: {hostIn: [a.example]}}})");
  using Labels = std::vector<std::string>;
  EXPECT_EQ(decide(policy, data("url: b.example")).labels, Labels{"b"});
  EXPECT_EQ(decide(policy, data("url: a.example")).labels, (Labels{"a", "b"}));
  EXPECT_EQ(decide(policy, data("url: a b")).labels, (Labels{"a", "b"}));
  EXPECT_FALSE(policy.reads_labels());
  EXPECT_TRUE(
      policy_with("rules: [{id: a, effect: deny, when: {labels.length: 1}}]").reads_labels());
}

TEST(Decide, RiskAddsCircumstancesToTheWorstCapability) {
  const Policy policy = policy_with("");
  const Json action = data(
      "{tool: {capabilities: [x, data.export, x]}, environment: PRODUCTION, "
      "destination: {}, trace: {depth: 5}, resources: [{classification: restricted}]}");
  EXPECT_EQ(
      decide(policy, action).risk,
      data("{level: critical, score: 93, signals: ['capability:data.export', 'capability:x', "
           "'data:restricted', "
           "'destination:external', 'environment:production', 'runtime:deep_action_chain']}"));
}

TEST(Decide, AnyValueGetsADecision) {
  const Policy policy = policy_with("", "allow");
  for (const char* action : {"null", "1", "text", "[]"}) {
    EXPECT_EQ(outcome(policy, action), "deny system.evaluation_error");
  }
  EXPECT_EQ(
      outcome(policy, "{tool: {capabilities: [1]}, resources: [1], trace: 1, environment: []}"),
      "allow policy.default");
}

TEST(Decide, StrictModeIgnoresSomeLenientSettings) {
  const Policy policy =
      policy_with("runtime: {onRuntimeStoreError: allow, onEvaluationError: allow}\nintegrity: {}");
  const Policy strict = policy.in_mode(Mode::Strict);
  EXPECT_EQ(policy.runtime().on_runtime_store_error, Effect::Allow);
  EXPECT_EQ(policy.integrity()->on_unknown_tool, Effect::Allow);
  EXPECT_EQ(strict.runtime().on_runtime_store_error, Effect::Deny);
  EXPECT_EQ(strict.runtime().on_evaluation_error, Effect::Allow);
  EXPECT_EQ(strict.integrity()->on_unknown_tool, Effect::Deny);
}

}  // namespace
}  // namespace mantlet::policy
