#include "policy/policy.h"

#include <algorithm>

#include "policy/reading.h"
#include "policy/rule_index.h"
#include "value/canonical.h"

namespace mantlet::policy {
namespace {

using document::Node;

// Each becomes a level of nesting.
constexpr int kMostDotsInKey = 64;

std::vector<Path> read_identity(const Node& node) {
  node.allow_keys({"require"});
  const std::optional<Node> list = node.find("require");
  if (!list) return {};
  std::vector<Path> paths;
  for (const std::string& text : read_names(*list)) {
    paths.emplace_back(text);
  }
  return paths;
}

std::vector<Rule> read_rules(const Node& list) {
  std::vector<Rule> rules;
  for (const Node& item : read_identified(list)) {
    rules.push_back(read_rule(item));
  }
  std::ranges::sort(rules, &Rule::outranks);
  return rules;
}

void check_test(const Node& test) {
  test.allow_keys({"name", "action", "expect"});
  read_text(test.at("name"), 1, 1000);
  for (const auto& [key, member] : test.at("action").members()) {
    if (std::ranges::count(key, '.') > kMostDotsInKey) member.fail("this key has too many dots");
  }
  const Node expect = test.at("expect");
  expect.allow_keys({"effect", "ruleId", "reasonCode"});
  read_effect(expect.at("effect"));
  for (const auto& [key, expected] : expect.members()) {
    expected.text();
  }
}

bool has_condition_on_labels(const Policy& policy) {
  const auto reads = [](const Conditions& conditions) { return conditions.reads("labels"); };
  const auto is_labels = [](const Path& path) { return path.steps().front() == "labels"; };
  return std::ranges::any_of(policy.rules(), reads, &Rule::conditions) ||
         std::ranges::any_of(policy.runtime().quotas, reads, &Quota::when) ||
         std::ranges::any_of(policy.runtime().circuit_breakers, reads, &CircuitBreaker::when) ||
         std::ranges::any_of(policy.required_paths(), is_labels);
}

}  // namespace

Policy::Policy(const Node& root) : root_(root) {
  root.allow_keys({"schemaVersion", "version", "mode", "defaultEffect", "identity", "integrity",
                   "runtime", "rules", "tests"});
  if (const Node format = root.at("schemaVersion"); format.json() != Json("1")) {
    format.fail("expected the string \"1\", in quotes");
  }
  if (const auto node = root.find("version")) version_ = read_text(*node, 1, 128);
  mode_ = static_cast<Mode>(root.at("mode").choice(kModeNames));
  default_effect_ = read_effect(root.at("defaultEffect"));
  if (const auto node = root.find("identity")) required_paths_ = read_identity(*node);
  if (const auto node = root.find("integrity")) integrity_ = read_integrity(*node, mode_);
  if (const auto node = root.find("runtime")) runtime_ = read_runtime(*node, mode_);
  if (const auto node = root.find("rules")) rules_ = read_rules(*node);
  if (const auto node = root.find("tests")) std::ranges::for_each(node->items(), check_test);

  hash_ = value::hash(root.json());
  index_ = std::make_shared<const RuleIndex>(rules_);
  reads_labels_ = has_condition_on_labels(*this);
}

Policy Policy::in_mode(Mode mode) const {
  if (mode == mode_) return *this;
  Json copy = json();
  copy.set("mode", name_of(mode));
  return Policy(Node::of(std::move(copy), "policy"));
}

}  // namespace mantlet::policy
