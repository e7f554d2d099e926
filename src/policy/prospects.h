#pragma once

#include "policy/decision.h"

namespace mantlet::policy {

// Whether some call like `action` could go ahead, now or once it is approved. What varies from call
// to call counts as unknown, but for the arguments that `action` has. In doubt the answer is yes.
bool may_allow(const Policy& policy, Json action, const lockfile::Lockfile* lockfile);

}  // namespace mantlet::policy
