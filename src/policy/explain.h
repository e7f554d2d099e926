#pragma once

#include "policy/decision.h"

namespace mantlet::policy {

// {decision, summary, labels, rules}, with every rule in order of rank and the result of each of
// its conditions. docs/policy.md describes it.
Json explain(const Policy& policy, const Json& action, const Evidence& evidence = {});

}  // namespace mantlet::policy
