#pragma once

#include <memory>
#include <vector>

#include "tools/mcp/server.h"
#include "tools/mcp/settings.h"
#include "tools/mcp/site.h"

namespace mantlet::tools {

// It starts none of them yet.
std::shared_ptr<McpServers> open_mcp_servers(std::vector<McpSettings> settings, McpSite site);

}  // namespace mantlet::tools
