// The worker's own code under the sanitizers, which need system calls and address space that the
// jail refuses. It is for the tests' own programs only.

#include <unistd.h>

#include <csignal>

#include "guest/js/realm.h"
#include "guest/js/session.h"
#include "guest/js/zygote.h"
#include "jail/privileges.h"

using namespace mantlet;

// NOLINTNEXTLINE(bugprone-exception-escape): the test then sees the zygote die.
int main() {
  std::signal(SIGCHLD, SIG_IGN);
  guest::build_realm();
  guest::serve_forks([zygote = ::getpid()](int socket) {
    jail::die_with(zygote);
    guest::Channel channel(socket);
    const wire::Start start = channel.await_start();
    guest::Session(channel, start).run();
  });
  ::_exit(0);
}
