#pragma once

#include <memory>

#include "api/config.h"
#include "base/serial_queue.h"
#include "run/guard/guard.h"
#include "tools/mcp/server.h"

namespace mantlet::node {

// What a PermitHandle holds.
using SharedPermit = std::shared_ptr<const gate::Permit>;

// What a GuardHandle holds.
struct GuardState {
  api::Config config;
  std::shared_ptr<const gate::Gate> gate;
  // For its runners.
  run::Guard for_runs;
  std::shared_ptr<tools::McpServers> servers;
  // Where its blocking work is done. No job may hold this.
  std::shared_ptr<base::SerialQueue> queue;
};

}  // namespace mantlet::node
