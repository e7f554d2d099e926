#include "cli/commands.h"

namespace mantlet::cli {

Command exec_command() {
  return {.name = "exec"};
}

}  // namespace mantlet::cli
