#pragma once

#include "mantlet/json.h"

namespace mantlet::policy {

// {level, score, signals}. It informs people, and never affects an effect.
Json assess_risk(const Json& action);

}  // namespace mantlet::policy
