#pragma once

#include <set>
#include <string>
#include <vector>

#include "policy/policy.h"

namespace mantlet::policy {

// What is valid and almost surely not meant, in the order of the file. `known_tools` are those
// that are known to be called as `namespace.name`.
std::vector<document::Diagnostic> find_warnings(const Policy& policy,
                                                const std::set<std::string>& known_tools = {});

}  // namespace mantlet::policy
