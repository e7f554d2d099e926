#pragma once

#include <memory>

#include "api/config.h"
#include "gate/gate.h"

namespace mantlet::node {

// What a GuardHandle holds.
struct GuardState {
  api::Config config;
  std::shared_ptr<const gate::Gate> gate;
};

}  // namespace mantlet::node
