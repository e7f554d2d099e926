#pragma once

#include "cli/command.h"

namespace mantlet::cli {

Command mcp_login_command();
Command mcp_logout_command();

}  // namespace mantlet::cli
