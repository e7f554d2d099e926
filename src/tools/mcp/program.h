#pragma once

#include "jail/order.h"
#include "tools/mcp/settings.h"
#include "tools/mcp/site.h"

namespace mantlet::tools {

// How a stdio server is started now, and what it can reach. Throws Error.
jail::Order order_for(const McpProgram& program, const McpSite& site);

}  // namespace mantlet::tools
