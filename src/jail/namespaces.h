#pragma once

#include <sys/types.h>

namespace mantlet::jail {

// Forks into new user, mount, pid, ipc and uts namespaces, and a network namespace unless it is to
// have the host's. The child, which gets 0, is process 1 there. It keeps its user and group, and
// has every capability within those namespaces. The caller must have one thread.
pid_t fork_into_namespaces(bool has_network);

}  // namespace mantlet::jail
