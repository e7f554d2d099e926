#pragma once

#include "base/process.h"

namespace mantlet::run {

// A jailed process that waits for its one program. Dropping it kills that process.
struct Worker {
  base::Descriptor socket;
  base::ProcessHandle process;
};

}  // namespace mantlet::run
