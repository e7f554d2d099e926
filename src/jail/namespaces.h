#pragma once

#include <sys/types.h>

#include <optional>

#include "base/descriptor.h"

namespace mantlet::jail {

// Forks into new user, mount, pid, ipc and uts namespaces, and a network namespace unless it is to
// have the host's. The child, which gets 0, is process 1 there. It keeps its user and group, and
// has every capability within those namespaces. The caller must have one thread.
pid_t fork_into_namespaces(bool has_network);

// Whom a sandbox runs as. The kernel does not count root's processes, so root's run as nobody.
struct Account {
  static Account for_sandboxes();

  uid_t user;
  gid_t group;
};

// The same with no network, and with `guest` in the namespace as well. The parent also gets a
// pidfd.
std::optional<base::Descriptor> fork_into_namespaces_for(Account guest);

// Joins all those namespaces. Only the caller's future children are in that of the processes.
void join_namespaces_of(int pidfd);

}  // namespace mantlet::jail
