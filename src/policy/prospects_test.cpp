#include "policy/prospects.h"

#include <gtest/gtest.h>

#include <array>
#include <format>
#include <random>

#include "policy/test_support.h"

namespace mantlet::policy {
namespace {

TEST(Prospects, AnArgumentThatIsGivenIsKnown) {
  const Policy policy = policy_with("rules: [{id: a, effect: allow, when: {arguments.uri: x}}]");
  EXPECT_TRUE(may_allow(policy, data("{tool: {name: f}}"), nullptr));
  EXPECT_TRUE(may_allow(policy, data("{arguments: {uri: x}}"), nullptr));
  EXPECT_FALSE(may_allow(policy, data("{arguments: {uri: y}}"), nullptr));
}

TEST(Prospects, ARequiredPathMayLeadThroughAnother) {
  const Policy policy =
      policy_with("identity: {require: [arguments.order.id, arguments.order, tenant.id]}", "allow");
  EXPECT_TRUE(may_allow(policy, data("{tenant: {id: t}}"), nullptr));
  EXPECT_FALSE(may_allow(policy, data("{tool: {name: f}}"), nullptr));
}

TEST(Prospects, NoToolIsHiddenThatSomeCallCouldUse) {
  const std::array effects{"allow", "deny", "require_approval, approval: {}"};
  const std::array conditions{"tool.name: f",
                              "tool.name: g",
                              "arguments.n: 1",
                              "tool.name: f, arguments.n: {greaterThan: 1}",
                              "tool.name: {equalsContext: arguments.n}",
                              "tool.name: {greaterThan: 1}"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  int hidden = 0;
  for (int round = 0; round < 300; ++round) {
    std::string rules = "rules:\n";
    for (int id = 0; id < 3; ++id) {
      rules += std::format("- {{id: r{}, priority: {}, when: {{{}}}, effect: {}}}\n", id,
                           random() % 2, conditions.at(random() % conditions.size()),
                           effects.at(random() % effects.size()));
    }
    const Policy policy = policy_with(rules, effects.at(random() % 2));
    if (may_allow(policy, data("{tool: {name: f}}"), nullptr)) continue;
    ++hidden;
    for (const char* n : {"0", "1", "2", "f"}) {
      const Json call = data(std::format("{{tool: {{name: f}}, arguments: {{n: {}}}}}", n));
      EXPECT_EQ(decide(policy, call).effect, Effect::Deny) << rules;
    }
  }
  EXPECT_GT(hidden, 30);
}

}  // namespace
}  // namespace mantlet::policy
