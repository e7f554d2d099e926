#pragma once

#include <sys/types.h>

#include "jail/seccomp.h"

namespace mantlet::jail {

// The host kills workers through their pidfds. Where its seccomp profile, which the zygote
// inherits, refuses that, a program would outlast its deadline. Throws std::system_error there.
void require_signals_by_pidfd();

// The confinement of JavaScript workers, in two stages. It needs no privilege and no namespace.
class WorkerJail {
 public:
  WorkerJail();

  // Confines the zygote. It keeps `socket` alone, and can do no more than fork workers.
  void enter_as_zygote(int socket);

  // Confines a child of the zygote. It can only compute, and use the sockets that it holds.
  void enter_as_worker() const;

 private:
  Filter zygote_filter_;
  Filter worker_filter_;
  pid_t zygote_ = 0;
};

// For the same engine in a sandbox, on top of that jail: it can also use files, sleep and fork.
// INVARIANT: no call here changes a file's mode, owner, times or attributes, since /proc/self/exe
// leads to a file of the host's that may be this user's.
Filter interpreter_filter();

}  // namespace mantlet::jail
