#include "cli/commands.h"

namespace mantlet::cli {

Command runs_command() {
  return {.name = "runs"};
}

}  // namespace mantlet::cli
