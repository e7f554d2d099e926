#pragma once

#include <sys/types.h>

#include "jail/seccomp.h"

namespace mantlet::jail {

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

}  // namespace mantlet::jail
