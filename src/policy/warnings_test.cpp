#include "policy/warnings.h"

#include <gmock/gmock.h>

#include "policy/test_support.h"

namespace mantlet::policy {
namespace {

using testing::HasSubstr;

std::string warnings_of(const std::string& rest) {
  std::string all;
  for (const document::Diagnostic& warning : find_warnings(policy_with(rest))) {
    all += warning.text() + "\n";
  }
  return all;
}

std::string warnings_for(const std::string& when) {
  return warnings_of("rules:\n- {id: r, effect: allow, addLabels: [private], when: {" + when +
                     "}}");
}

bool is_shadowed(const std::string& allowed, const std::string& denied) {
  return warnings_of("rules:\n- {id: a, effect: allow, when: {" + allowed +
                     "}}\n- {id: d, effect: deny, when: {" + denied + "}}")
      .contains("rule a can never decide");
}

TEST(Warnings, NameThePlaceAndTheNearestPath) {
  EXPECT_THAT(warnings_for("tool.nmae: a"), testing::StartsWith("policy.yaml:5:55: "));
  EXPECT_THAT(warnings_for("tool.nmae: a"), HasSubstr("did you mean \"tool.name\"?"));
  EXPECT_THAT(warnings_for("argument.to: {notEquals: a}"), HasSubstr("\"arguments.to\"?"));
  EXPECT_THAT(warnings_for("server.name: a"), HasSubstr("\"server.id\"?"));
  EXPECT_THAT(warnings_for("resources.type: a"), HasSubstr("\"resources.0.type\"?"));
  EXPECT_THAT(warnings_for("arguments.a: {equalsContext: tenant}"), "");
  EXPECT_THAT(warnings_for("arguments.a: {equalsContext: tenat.id}"), HasSubstr("\"tenant.id\"?"));
  EXPECT_THAT(warnings_for("labels: {containsAll: [private, privat]}"),
              HasSubstr("no rule adds the label \"privat\""));
}

TEST(Warnings, ContradictionsCanNeverMatch) {
  for (const char* when :
       {"arguments.a: []", "arguments.a: {hostIn: []}",
        "arguments.a: {greaterThan: 5, lessThanOrEqual: 5}",
        "arguments.a: {in: [a, b], notIn: [b, a]}", "arguments.a: {exists: false, prefix: a}",
        "arguments.a: {prefix: a, lessThan: 1}", "arguments.a: {equals: {}}",
        "tool.capabilities: data.read", "tool.name: {containsAny: [a]}", "tool.name: 1",
        "arguments.a: {anyElement: {b: []}}"}) {
    EXPECT_THAT(warnings_for(when), HasSubstr("can never match")) << when;
  }
  EXPECT_THAT(
      warnings_of(
          "rules: [{id: r, effect: deny, when: {tool.name: a}, constraints: {tool.name: b}}]"),
      HasSubstr("can never match"));
}

TEST(Warnings, SoundRulesGetNone) {
  for (const char* when :
       {"arguments.a: {greaterThanOrEqual: 5, lessThanOrEqual: 5}", "arguments.a: {notIn: []}",
        "arguments.a: {equals: null, exists: false}", "arguments.branch: {prefix: agent/}",
        "args.1.x: 1", "principal.claims.a.b: 1", "principal.roles.length: 0",
        "labels: {containsAny: [private, other]}", "arguments.url: {prefix: 'https://a.example/'}",
        "arguments.a: {allElements: []}"}) {
    EXPECT_EQ(warnings_for(when), "") << when;
  }
}

TEST(Warnings, APrefixIsNoWayToConfine) {
  EXPECT_THAT(warnings_for("arguments.a: {prefix: /w/}"), HasSubstr("use pathWithin"));
  EXPECT_THAT(warnings_for("arguments.file: {prefix: src/}"), HasSubstr("use pathWithin"));
  EXPECT_THAT(warnings_for("arguments.a: {prefix: 'https://a.example'}"), HasSubstr("use hostIn"));
}

TEST(Warnings, AStarOrAVariableThatIsPlainTextIsPointedOut) {
  EXPECT_THAT(warnings_for("arguments.a: '**/.env'"), HasSubstr("no wildcard; use glob"));
  EXPECT_THAT(warnings_for("arguments.path: [a, '*.env']"), HasSubstr("no wildcard; use glob"));
  EXPECT_THAT(warnings_for("arguments.a: {pathWithin: ['/w/*']}"), HasSubstr("no wildcard here"));
  EXPECT_THAT(warnings_for("arguments.a: {pathWithin: ['${HOME}/w']}"), HasSubstr("no variables"));
  EXPECT_THAT(warnings_for("tool.name: 'read, list'"), HasSubstr("this is one name"));
  EXPECT_EQ(warnings_for("arguments.sql: 'SELECT a, * FROM b'"), "");
}

TEST(Warnings, AGlobOfABareNameIsDoubtedOnlyWhereItLetsACallThrough) {
  const auto denying = [](const std::string& when) {
    return warnings_of("rules:\n- {id: r, effect: deny, when: {" + when + "}}");
  };
  EXPECT_THAT(denying("arguments.path: {glob: '*.env'}"), HasSubstr("start it with **/"));
  EXPECT_EQ(denying("arguments.path: {glob: '**/*.env'}"), "");
  EXPECT_EQ(denying("tool.name: {glob: 'delete_*'}"), "");
  EXPECT_EQ(warnings_for("arguments.path: {glob: '*.md'}"), "");
}

TEST(Warnings, AnAllowIsShadowedOnlyByADenyThatCoversIt) {
  EXPECT_TRUE(is_shadowed("tool.name: a", ""));
  EXPECT_TRUE(is_shadowed("tool.name: [ab, ac], environment: e", "tool.name: {prefix: a}"));
  EXPECT_TRUE(is_shadowed("arguments.n: {greaterThan: 9}", "arguments.n: {greaterThan: 5}"));
  EXPECT_TRUE(is_shadowed("arguments.p: {pathWithin: /a/b}", "arguments.p: {pathWithin: [/a]}"));
  EXPECT_FALSE(is_shadowed("tool.name: [ab, b]", "tool.name: {prefix: a}"));
  EXPECT_FALSE(is_shadowed("tool.name: a", "tool.name: a, environment: e"));
  EXPECT_FALSE(
      is_shadowed("arguments.n: {greaterThanOrEqual: 5}", "arguments.n: {greaterThan: 5}"));
  EXPECT_FALSE(is_shadowed("args: {containsAny: [a, b]}", "args: {containsAny: [a]}"));
}

}  // namespace
}  // namespace mantlet::policy
