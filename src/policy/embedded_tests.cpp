#include "policy/embedded_tests.h"

#include <algorithm>

#include "policy/decision.h"

namespace mantlet::policy {
namespace {

constexpr std::string_view kDefaults = R"({
  "id": "test-action",
  "principal": {"id": "test-principal", "type": "user"},
  "agent": {"id": "test-agent"},
  "environment": "test",
  "server": {"id": "test-server", "transport": "function"},
  "tool": {"name": "test.tool", "capabilities": []},
  "arguments": {}
})";

Json to_action(const Json& fixture) {
  static const Json kFallbacks = Json::parse(kDefaults);
  Json action = Json::Object{};
  for (const auto& [key, value] : fixture.as_object()) {
    const Path path(key);
    if (!key.empty() && path.steps().front() != "usage") path.assign(action, value);
  }
  for (const auto& [key, value] : kFallbacks.as_object()) {
    if (action.find(key) == nullptr) action.set(key, value);
  }
  return action;
}

}  // namespace

Json::Array run_tests(const Policy& policy, const lockfile::Lockfile* lockfile) {
  const Json* tests = policy.json().find("tests");
  if (tests == nullptr) return {};
  const Policy enforcing = policy.in_mode(Mode::Enforce);
  Json::Array results;
  for (const Json& test : tests->as_array()) {
    const Json decision = decide(enforcing, to_action(test.at("action")), {lockfile}).to_json();
    const Json& expected = test.at("expect");
    const bool passed = std::ranges::all_of(expected.as_object(), [&decision](const auto& member) {
      return decision.at(member.first) == member.second;
    });
    results.emplace_back(Json::Object{{"name", test.at("name")},
                                      {"passed", passed},
                                      {"expected", expected},
                                      {"decision", decision}});
  }
  return results;
}

}  // namespace mantlet::policy
