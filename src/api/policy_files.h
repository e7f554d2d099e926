// Where a policy and its lockfile are found when nobody names them.

#pragma once

#include <optional>
#include <string>

#include "policy/policy.h"

namespace mantlet::api {

// policy.yaml or dvar.yaml in the current folder.
std::optional<std::string> find_policy_file(const std::string& directory = "");

// The one that is `named`. Failing that, and only if the policy requires one, mantlet.lock.json or
// dvar.lock.json beside the policy or in the current folder. `policy_path` may be empty.
std::optional<std::string> choose_lockfile(const policy::Policy& policy,
                                           const std::optional<std::string>& named,
                                           const std::string& policy_path);

}  // namespace mantlet::api
