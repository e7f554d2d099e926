#include "policy/rule_index.h"

#include <gtest/gtest.h>

#include "policy/test_support.h"

namespace mantlet::policy {
namespace {

// Among 300 rules, each of which has `when` with its own number for the #.
std::size_t count_candidates(const std::string& when, const std::string& action) {
  std::string rules = "rules:\n";
  for (int number = 0; number < 300; ++number) {
    std::string own = when;
    for (auto at = own.find('#'); at != own.npos; at = own.find('#')) {
      own.replace(at, 1, std::to_string(number));
    }
    rules += "- {id: r" + std::to_string(number) + ", effect: deny, when: " + own + "}\n";
  }
  return policy_with(rules).index().candidates(data(action)).size();
}

TEST(RuleIndex, FilesEachRuleUnderWhatTellsItApart) {
  EXPECT_EQ(count_candidates("{env: live, tool: t#}", "{env: live, tool: t7}"), 1U);
  EXPECT_EQ(count_candidates("{tool: t, server: [a#, b#]}", "{tool: t, server: b7}"), 1U);
  EXPECT_EQ(count_candidates("{roles: {containsAll: [staff, r#]}}", "roles: [staff, r7, r7]"), 1U);
  EXPECT_EQ(count_candidates("{tool: {prefix: t#_}}", "tool: t7_read"), 1U);
}

TEST(RuleIndex, KeepsRulesThatAreUndecidable) {
  EXPECT_EQ(count_candidates("{tool: {prefix: t#_}}", "tool: 7"), 300U);
  EXPECT_EQ(count_candidates("{tool: {prefix: t#_}}", "tool: null"), 0U);
}

}  // namespace
}  // namespace mantlet::policy
