#pragma once

#include "cli/command.h"

namespace mantlet::cli {

// The whole tree, from which the parser, the help and the completions are all derived.
Command root_command();

// Every command has these, so that they may stand before or after it.
std::vector<Option> global_options();
Option help_option();
// Only the root has this one.
Option version_option();

// All those with a dash that a person may give to `command`.
std::vector<Option> offered_options(const Command& command, const Command& root);

inline constexpr const char* kHelpCommand = "help";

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
Command config_command();
Command schema_command();
Command completions_command();

}  // namespace mantlet::cli
