// Policies and actions for the tests of the controls and the grants.

#pragma once

#include <string>

#include "policy/decision.h"

namespace mantlet::gate {

// An enforcing policy that allows by default, with these further lines of YAML.
inline policy::Policy policy_with(const std::string& yaml) {
  return policy::Policy(document::Node::parse_yaml(
      "schemaVersion: '1'\nmode: enforce\ndefaultEffect: allow\n" + yaml, "policy.yaml"));
}

// A refund, with the members of `changes`, a YAML mapping without its braces.
inline Json action_with(const std::string& changes = "") {
  Json action = Json::parse(R"({"id": "1", "principal": {"id": "ann", "type": "user"},
    "agent": {"id": "bot"}, "environment": "test", "server": {"id": "shop"},
    "tool": {"name": "refund"}, "arguments": {"amount": 5}})");
  const auto members = document::Node::parse_yaml('{' + changes + '}', "action");
  for (const auto& [name, value] : members.json().as_object()) {
    action.set(name, value);
  }
  return action;
}

}  // namespace mantlet::gate
