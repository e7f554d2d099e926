// Google's Agent Engine API, as a translation to and from the native sandboxes.

#pragma once

#include "server/agent_engine/engines.h"

namespace mantlet::server::agent_engine {

// What its routes call.
struct Service {
  Service(const api::Config& config, api::SandboxService& native, store::Store& store)
      : catalog(store), environments(config, native, catalog), engines(catalog, environments) {}

  Catalog catalog;
  Environments environments;
  Engines engines;
};

}  // namespace mantlet::server::agent_engine
