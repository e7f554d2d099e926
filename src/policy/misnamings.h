// Conditions that never hold because they name a configured tool or server wrongly. A deny rule of
// that kind lets through just what it was meant to stop.

#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "policy/policy.h"

namespace mantlet::policy {

// For each configured server's id, what an MCP client sees before the names of its tools.
using ServerPrefixes = std::map<std::string, std::string>;

// Each `tool.name` that starts with its server's id: as an MCP client shows it, or with a dot, as
// programs and the audit log have it.
std::vector<document::Diagnostic> find_qualified_names(const Policy& policy,
                                                       const ServerPrefixes& servers);

// The whole names, to be held against an MCP server's tools once those are known.
std::set<std::string> tool_names_in(const Policy& policy);

// Each `server.id` and `tool.namespace` that is close to a configured one. It may be meant, if an
// application with tools of its own shares the policy.
std::vector<document::Diagnostic> find_mistyped_servers(const Policy& policy,
                                                        const ServerPrefixes& servers);

}  // namespace mantlet::policy
