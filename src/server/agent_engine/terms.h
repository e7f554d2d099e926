// The bodies that ask for a sandbox or a snapshot. These throw std::invalid_argument or Error.

#pragma once

#include "mantlet/json.h"

namespace mantlet::server::agent_engine {

struct Terms {
  // For api::SandboxService.
  Json native = Json::Object{};
  // For the catalog.
  Json fields = Json::Object{};
};

Terms read_sandbox_terms(Json body);
Terms read_snapshot_terms(Json body);

// The `spec` that describes a native sandbox.
Json spec_of(const Json& record);

}  // namespace mantlet::server::agent_engine
