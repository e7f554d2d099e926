// The words of a command's help. The parser lays them out.

#pragma once

#include <string>

#include "cli/command.h"

namespace mantlet::cli {

// `path` is what leads to the command, such as "mantlet sandbox exec".
std::string usage_of(const Command& command, const std::string& path);
std::string description_of(const Command& command);
std::string description_of(const Option& option);
std::string examples_of(const Command& command);

// The environment and the exit codes, for the root's help.
std::string_view general_help();

}  // namespace mantlet::cli
