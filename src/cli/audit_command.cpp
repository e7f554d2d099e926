#include "cli/commands.h"

namespace mantlet::cli {

Command audit_command() {
  return {.name = "audit"};
}

}  // namespace mantlet::cli
