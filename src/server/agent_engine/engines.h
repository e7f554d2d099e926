// An engine only holds sandboxes and snapshots. Google's can also host an agent.

#pragma once

#include "server/agent_engine/environments.h"

namespace mantlet::server::agent_engine {

// Safe to share between threads. Each function serves a route, and gives its reply. `name` is that
// of the resource in the request's path.
class Engines {
 public:
  Engines(const Catalog& catalog, const Environments& environments)
      : catalog_(catalog), environments_(environments) {}

  Json create(Request& request, const std::string& name) const;
  Json list(Request& request, const std::string& name) const;
  Json get(Request& request, const std::string& name) const;
  Json update(Request& request, const std::string& name) const;
  Json remove(Request& request, const std::string& name) const;

 private:
  const Catalog& catalog_;
  const Environments& environments_;
};

}  // namespace mantlet::server::agent_engine
