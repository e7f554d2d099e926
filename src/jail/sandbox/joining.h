// How a fork of a zygote confines itself. Each function throws if a step fails, and the process
// must then exit.
//
//   zygote → fork: join_sandbox → fork, which is born in the sandbox: confine_self → guest code

#pragma once

#include "base/descriptor.h"
#include "jail/sandbox/terms.h"

namespace mantlet::jail {

// Of its descriptors, the process keeps `channel` and the standard three.
void join_sandbox(base::Descriptor entrance, int channel, std::uint64_t cpus);

void confine_self(const SandboxLimits& limits);

}  // namespace mantlet::jail
