#include "cli/commands.h"

namespace mantlet::cli {

Command filter_command() {
  return {.name = "filter"};
}

}  // namespace mantlet::cli
