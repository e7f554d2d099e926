#include "cli/commands.h"

namespace mantlet::cli {

Command policy_command() {
  return {.name = "policy"};
}

}  // namespace mantlet::cli
