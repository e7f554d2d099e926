// The subcommands of `mantlet store` that work on the bucket.

#pragma once

#include "cli/command.h"

namespace mantlet::cli {

Command collect_command();
Command move_snapshots_command();

}  // namespace mantlet::cli
