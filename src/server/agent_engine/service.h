// Google's Agent Engine API, as a translation to and from the native sandboxes.

#pragma once

#include "api/sandbox_service.h"

namespace mantlet::server::agent_engine {

// What its routes call.
struct Service {
  Service(const api::Config& config, api::SandboxService& native, store::Store& store);

  api::SandboxService& sandboxes;
};

}  // namespace mantlet::server::agent_engine
