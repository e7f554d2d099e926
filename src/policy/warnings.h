#pragma once

#include <vector>

#include "policy/policy.h"

namespace mantlet::policy {

// What is valid and almost surely not meant, in the order of the file.
std::vector<document::Diagnostic> find_warnings(const Policy& policy);

}  // namespace mantlet::policy
