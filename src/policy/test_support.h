#pragma once

#include <string>

#include "policy/decision.h"

namespace mantlet::policy {

inline document::Node yaml(const std::string& text) {
  return document::Node::parse_yaml(text, "policy.yaml");
}

inline Json data(const std::string& text) {
  return yaml(text).json();
}

// `rest` starts on the fourth line.
inline Policy policy_with(const std::string& rest, const std::string& default_effect = "deny",
                          const std::string& mode = "enforce") {
  return Policy(yaml("schemaVersion: \"1\"\nmode: " + mode + "\ndefaultEffect: " + default_effect +
                     "\n" + rest));
}

}  // namespace mantlet::policy
