#pragma once

#include "jail/confinement.h"
#include "jail/seccomp.h"

namespace mantlet::jail {

// The system calls of an ordinary program, without the ways around its confinement. It is for the
// calling process, which leads a process group, and its descendants.
Filter program_filter(const Confinement& confinement, int landlock_version);

// The same for a sandbox, without the ways around its limits either.
Filter sandbox_filter();

}  // namespace mantlet::jail
