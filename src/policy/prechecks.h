// What is checked beside the rules. Each finds nothing, or something stricter than allow.

#pragma once

#include <optional>

#include "policy/decision.h"

namespace mantlet::policy {

std::optional<Finding> check_arguments(const schema::Schema& schema, const Json& action);

// The strictest of the action's differences from `lockfile`, which may be null.
std::optional<Finding> check_integrity(const Policy& policy, const lockfile::Lockfile* lockfile,
                                       const Json& action);

std::optional<Finding> check_identity(const Policy& policy, const Json& action);

}  // namespace mantlet::policy
