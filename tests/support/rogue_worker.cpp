// Plays a worker whose engine has been subverted. It takes the program's source for base64, sends
// those bytes to the host, and waits to be killed. For an empty source it dies without a word.

#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "base/base64.h"
#include "guest/js/channel.h"
#include "guest/js/zygote.h"
#include "jail/privileges.h"

using namespace mantlet;

// NOLINTNEXTLINE(bugprone-exception-escape): the test then sees the zygote die.
int main() {
  std::signal(SIGCHLD, SIG_IGN);
  guest::serve_forks([zygote = ::getpid()](int socket) {
    jail::die_with(zygote);
    const std::string source = guest::Channel(socket).await_start().source;
    if (source.empty()) return;
    const std::string bytes = from_base64(source, base::Base64::Standard).value();
    ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    ::pause();
  });
  ::_exit(0);
}
