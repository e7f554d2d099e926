// The `tests` of a policy file.

#pragma once

#include "lockfile/lockfile.h"
#include "policy/policy.h"

namespace mantlet::policy {

// A {name, passed, expected, decision} for each test. They run in enforce mode, whatever the
// policy's. `lockfile` may be null.
Json::Array run_tests(const Policy& policy, const lockfile::Lockfile* lockfile);

}  // namespace mantlet::policy
