// An interpreter in its sandbox, doing what the host says.
//
// A checkpoint is a fork that waits in the same loop, on a channel of its own. To roll back, the
// host only has to start talking to it.

#pragma once

#include "guest/js/interpreter/host.h"

namespace mantlet::guest {

// Builds the realm and evaluates the driver. The zygote does this once.
void prepare_interpreter();

[[noreturn]] void serve_cells(Host host);

}  // namespace mantlet::guest
