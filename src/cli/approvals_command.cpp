#include "cli/commands.h"

namespace mantlet::cli {

Command approvals_command() {
  return {.name = "approvals"};
}

}  // namespace mantlet::cli
