// `mantlet sandbox upload` and `download`.

#pragma once

#include "cli/command.h"

namespace mantlet::cli {

Command upload_command(const Option& sandbox);
Command download_command(const Option& sandbox);

}  // namespace mantlet::cli
