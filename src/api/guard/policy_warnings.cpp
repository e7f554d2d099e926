#include "api/guard/policy_warnings.h"

#include "mcp/prefix.h"
#include "policy/misnamings.h"
#include "policy/warnings.h"

namespace mantlet::api {

std::vector<document::Diagnostic> policy_warnings(const policy::Policy& policy,
                                                  const Config& config) {
  policy::ServerPrefixes servers;
  for (const std::string& id : config.namespaces()) {
    servers.emplace(id, mcp::prefix_of(id));
  }
  auto warnings = policy::find_warnings(policy);
  warnings.append_range(policy::find_qualified_names(policy, servers));
  warnings.append_range(policy::find_mistyped_servers(policy, servers));
  return warnings;
}

}  // namespace mantlet::api
