#pragma once

#include "telemetry/metrics.h"

namespace mantlet::telemetry {

// The build, and this process's use of the machine under the names that Prometheus's own clients
// give it. Workers and sandboxes are other processes.
void write_process_metrics(Exposition& out);

}  // namespace mantlet::telemetry
