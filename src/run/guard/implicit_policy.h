#pragma once

#include <string_view>

namespace mantlet::run {

// The `version` of the policy that stands in for a guard when a runner has only a store.
inline constexpr std::string_view kImplicitPolicyVersion = "mantlet.no-guard";

}  // namespace mantlet::run
