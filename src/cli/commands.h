#pragma once

#include "cli/command.h"

namespace mantlet::cli {

Command run_command();
Command runs_command();
Command approvals_command();
Command sandbox_command();
Command exec_command();
Command policy_command();
Command filter_command();
Command mcp_command();
Command serve_command();
Command connect_command();
Command tokens_command();
Command audit_command();
Command store_command();
Command doctor_command();

}  // namespace mantlet::cli
