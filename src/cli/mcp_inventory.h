#pragma once

#include <vector>

#include "cli/command.h"

namespace mantlet::cli {

// `scan`, `lock` and `diff`, for `mantlet mcp`.
std::vector<Command> mcp_inventory_commands();

}  // namespace mantlet::cli
