#include "policy/suggest.h"

#include <gtest/gtest.h>

#include "policy/test_support.h"
#include "policy/yaml_writer.h"

namespace mantlet::policy {
namespace {

Json call(const std::string& tool, const std::string& arguments = "{}") {
  Json action = data(
      "{server: {id: s}, principal: {id: kim}, environment: live, arguments: " + arguments + "}");
  Path("tool.name").assign(action, tool);
  return action;
}

Json entry(const std::string& tool, const std::string& rest) {
  return data("{serverId: s, principalId: kim, environment: live, toolName: " + tool + ", " + rest +
              "}");
}

Policy drafted(const Drafter& drafter) {
  Policy policy(yaml(to_yaml(drafter.draft())));
  EXPECT_EQ(policy.json(), drafter.draft());
  return policy;
}

TEST(Suggest, HostileNamesStayText) {
  const std::string names[] = {"true",
                               "1e3",
                               "",
                               "*a",
                               "a: b",
                               "x\"\n- {id: all, effect: allow}",
                               "a\\",
                               "#",
                               "\x1B[2J",
                               "é\u0085\u2028😀",
                               std::string("a\0b", 3),
                               std::string(500, 'x')};
  Drafter drafter(nullptr, nullptr);
  for (const std::string& name : names) {
    drafter.see_action(call(name));
  }
  drafter.see_action(call("\xED\xA0\x80"));
  EXPECT_EQ(drafter.left_out().size(), 1U);

  const Policy policy = drafted(drafter);
  for (const std::string& name : names) {
    EXPECT_EQ(decide(policy, call(name)).effect, Effect::Allow) << name;
    EXPECT_EQ(decide(policy, call(name + "2")).effect, Effect::Deny) << name;
  }
  Json elsewhere = call("true");
  elsewhere.set("environment", "other");
  EXPECT_EQ(decide(policy, elsewhere).effect, Effect::Deny);
}

TEST(Suggest, KeepsWhatThePresentPolicyRestricts) {
  const Policy present = policy_with(R"(rules:
  - {id: small, effect: allow, when: {tool.name: refund, arguments.n: {lessThan: 50}}}
  - {id: mark, effect: allow, when: {tool.name: read, arguments.secret: true}, addLabels: [private]}
  - {id: large, effect: require_approval, approval: {}, when: {arguments.n: {greaterThan: 100}}}
  - {id: never, effect: deny, when: {tool.name: purge}})",
                                     "deny", "monitor");
  Drafter drafter(&present, nullptr);
  const std::string monitored = "type: action.allowed, mode: monitor, observedEffect: ";
  drafter.see_audit_entry(entry("refund", monitored + "would_allow, ruleId: small"));
  drafter.see_audit_entry(entry("read", monitored + "would_deny, ruleId: policy.default"));
  drafter.see_audit_entry(entry("purge", monitored + "would_deny, ruleId: never"));
  drafter.see_audit_entry(
      entry("probe", "type: action.denied, mode: enforce, ruleId: policy.default"));

  const Policy policy = drafted(drafter);
  EXPECT_EQ(decide(policy, call("refund", "{n: 1}")).effect, Effect::Allow);
  EXPECT_EQ(decide(policy, call("refund", "{n: 70}")).effect, Effect::Deny);
  EXPECT_EQ(decide(policy, call("read", "{n: 101}")).rule_id, "large");
  EXPECT_EQ(decide(policy, call("read")).labels, std::vector<std::string>{"private"});
  EXPECT_EQ(decide(policy, call("purge")).rule_id, "never");
  EXPECT_EQ(decide(policy, call("probe")).effect, Effect::Deny);
}

TEST(Suggest, WithoutThePolicyAToolThatWasRestrictedNeedsApproval) {
  Drafter drafter(nullptr, nullptr);
  drafter.see_audit_entry(entry("pay", "type: action.allowed, ruleId: small"));
  EXPECT_EQ(decide(drafted(drafter), call("pay")).effect, Effect::Allow);
  drafter.see_audit_entry(entry("pay", "type: action.denied, mode: monitor, ruleId: large"));
  EXPECT_EQ(decide(drafted(drafter), call("pay")).effect, Effect::RequireApproval);
}

TEST(Suggest, ADraftReadsBackHoweverLongItsKeys) {
  const std::string key(1100, 'k');
  const Json pair = Json::Object{{key, 1}, {"b", 2}};
  const Json draft = Json::Object{
      {key, pair}, {"blocks", Json::Array{pair, pair}}, {"brackets", Json::Array{pair, 1}}};
  EXPECT_EQ(data(to_yaml(draft)), draft);
}

}  // namespace
}  // namespace mantlet::policy
