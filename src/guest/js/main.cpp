// mantlet-worker: the zygote. It enters the jail, builds the realm once, and forks the workers.
// It never sees a program. When the host's socket closes it exits, and its workers die.

#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>

#include "base/process.h"
#include "guest/js/engine/heap.h"
#include "guest/js/realm.h"
#include "guest/js/typescript/strip.h"
#include "guest/js/worker.h"
#include "guest/js/zygote.h"
#include "jail/worker_jail.h"

namespace mantlet::guest {
namespace {

constexpr int kHost = base::kInheritedSocket;

void serve() {
  // The kernel then reaps workers.
  std::signal(SIGCHLD, SIG_IGN);
  heap::tune();
  jail::WorkerJail jail;
  jail.enter_as_zygote(kHost);
  build_realm();
  prepare_stripper();
  serve_forks([&jail](int socket) {
    jail.enter_as_worker();
    serve_one_run(socket);
  });
}

bool was_started_by_host() {
  int type = 0;
  socklen_t size = sizeof type;
  return ::getsockopt(kHost, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_SEQPACKET;
}

}  // namespace
}  // namespace mantlet::guest

// NOLINTNEXTLINE(bugprone-exception-escape): if the host cannot be told, it sees the zygote die.
int main() {
  if (!mantlet::guest::was_started_by_host()) {
    std::fputs("Mantlet starts this program by itself. To run a file, use `mantlet run`.\n",
               stderr);
    return 2;
  }
  try {
    mantlet::guest::serve();
  } catch (const std::exception& failure) {
    mantlet::base::send_packet(mantlet::guest::kHost, failure.what());
    ::_exit(1);
  }
  ::_exit(0);
}
