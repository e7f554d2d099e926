// The sections are a policy, in YAML or JSON, and perhaps an action and a lockfile.

#include <algorithm>

#include "base/text.h"
#include "fuzz.h"
#include "policy/decision.h"
#include "policy/embedded_tests.h"
#include "policy/explain.h"
#include "policy/prospects.h"
#include "policy/warnings.h"
#include "policy/yaml_writer.h"

namespace mantlet::fuzz {
namespace {

using document::Invalid;
using document::Node;
using lockfile::Lockfile;
using policy::Policy;

std::optional<Policy> load(std::string_view text) {
  try {
    return Policy(Node::parse_yaml(text, "policy.yaml"));
  } catch (const Invalid& problem) {
    require(base::escape_controls(problem.what()) == problem.what(),
            "an error is one line, and safe for a terminal");
    return std::nullopt;
  }
}

void check_spellings(const Policy& policy) {
  const Policy from_json(Node::parse_json(policy.json().dump(), "policy.json"));
  require(from_json.hash() == policy.hash(), "a policy is the same in JSON");
  const Policy rewritten(Node::parse_yaml(policy::to_yaml(policy.json()), "draft.yaml"));
  require(rewritten.hash() == policy.hash(), "a policy is the same once it is written as YAML");
}

// The model: every rule is tried, with no index.
policy::Effect effect_of_rules(const Policy& policy, const Json& action) {
  std::optional<policy::Effect> strictest;
  for (const policy::Rule& rule : policy.rules()) {
    if (!rule.applies_if(rule.conditions.test(action))) continue;
    strictest = std::max(rule.effect, strictest.value_or(rule.effect));
  }
  return strictest.value_or(policy.default_effect());
}

void check_decision(const Policy& policy, const Json& action, const Lockfile* lockfile) {
  const policy::Decision decision = policy::decide(policy, action, {lockfile});
  require(Json::parse(decision.dump()) == decision.to_json(), "both forms of a decision agree");
  const bool was_judged = action.is_object() && policy.mode() != policy::Mode::Off &&
                          decision.reason_code != "runtime.decision_timeout";
  if (!was_judged) return;

  require(decision.reason_code != "runtime.internal_error", "every action can be evaluated");
  const policy::Effect expected = effect_of_rules(policy, action);
  const bool is_tightened = decision.effect > expected && decision.rule_id.starts_with("system.");
  require(decision.effect == expected || is_tightened, "the strictest matching rule decides");
  require(decision.effect == policy::Effect::Deny || policy::may_allow(policy, action, lockfile),
          "a tool that can be called is listed");
  policy::explain(policy, action, {lockfile});
}

}  // namespace

void exercise(std::string_view input) {
  const std::optional<Policy> policy = load(take_section(input));
  if (!policy) return;
  const std::string_view action_text = take_section(input);
  const auto action = unless<std::invalid_argument>([&] { return Json::parse(action_text); });
  const auto lockfile = unless<Invalid>([&] { return Lockfile(Node::parse_json(input, "")); });
  const Lockfile* locked = lockfile ? &*lockfile : nullptr;

  check_spellings(*policy);
  policy::find_warnings(*policy);
  policy::run_tests(*policy, locked);
  if (action) check_decision(*policy, *action, locked);
}

}  // namespace mantlet::fuzz
