#pragma once

#include "cli/command.h"

namespace mantlet::cli {

// Two subcommands of `mantlet store`.
Command migrate_command();
Command print_key_command();

}  // namespace mantlet::cli
