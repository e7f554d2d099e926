#include "api/guard/policy_warnings.h"

#include "mcp/prefix.h"
#include "policy/misnamings.h"
#include "policy/warnings.h"

namespace mantlet::api {
namespace {

policy::ServerPrefixes servers_of(const Config& config) {
  policy::ServerPrefixes servers;
  for (const auto& section : {config.mcp_servers, config.commands, config.http}) {
    if (!section) continue;
    for (const auto& [id, server] : section->members()) {
      servers.emplace(id, mcp::prefix_of(id));
    }
  }
  return servers;
}

}  // namespace

std::vector<document::Diagnostic> policy_warnings(const policy::Policy& policy,
                                                  const Config& config) {
  const auto servers = servers_of(config);
  auto warnings = policy::find_warnings(policy);
  warnings.append_range(policy::find_qualified_names(policy, servers));
  warnings.append_range(policy::find_mistyped_servers(policy, servers));
  return warnings;
}

}  // namespace mantlet::api
