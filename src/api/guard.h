#pragma once

#include <memory>

#include "api/config.h"
#include "gate/gate.h"

namespace mantlet::api {

// Loads the policy and opens the store. Throws std::invalid_argument or store::Unavailable.
std::shared_ptr<const gate::Gate> open_gate(const Config& config);

}  // namespace mantlet::api
