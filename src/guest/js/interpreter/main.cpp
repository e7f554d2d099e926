// mantlet-interpreter: the zygote of JavaScript sandboxes. It builds the realm once, and forks an
// interpreter into each sandbox. It sees no user's data.

#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/process.h"
#include "guest/js/interpreter/interpreter.h"
#include "guest/js/interpreter/interrupts.h"
#include "guest/js/stack.h"
#include "jail/sandbox/joining.h"
#include "jail/worker_jail.h"

namespace mantlet::guest {
namespace {

// For what runs beneath a cell's deepest frame, the TypeScript stripper above all.
constexpr std::size_t kStackHeadroom = 6 << 20;

[[noreturn]] void enter(Order order) {
  const auto count = [&](const char* name) {
    return static_cast<std::uint64_t>(order.message.at(name).as_number());
  };
  Host host(std::move(order.descriptors.at(1)));
  try {
    // Until an execution brings its own, stdin is no longer the server's.
    base::checked(::dup2(order.descriptors.at(3).get(), STDIN_FILENO), "attaching stdin");
    base::checked(::dup2(order.descriptors.at(2).get(), STDOUT_FILENO), "attaching stdout");
    base::checked(::dup2(order.descriptors.at(3).get(), STDERR_FILENO), "attaching stderr");
    order.descriptors.resize(1);
    jail::join_sandbox(std::move(order.descriptors.front()), host.descriptor(), count("cpus"));
    if (base::checked(::fork(), "forking into the sandbox") != 0) ::_exit(0);
    jail::confine_self({.memory_bytes = count("memoryBytes"), .processes = count("processes")});
    jail::interpreter_filter().install();
  } catch (const std::exception& failure) {
    host.report_failure(failure.what());
  }
  serve_cells(std::move(host));
}

void serve_forks() {
  Host host{base::Descriptor(base::kInheritedSocket)};
  try {
    base::close_all_above(host.descriptor());
    base::checked(::chdir("/"), "leaving the working folder");
    // The interpreters outlive the forks between, and the kernel reaps them for this process.
    base::checked(::prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), "adopting orphans");
    std::signal(SIGCHLD, SIG_IGN);
    std::signal(SIGPIPE, SIG_IGN);
    prepare_interpreter();
  } catch (const std::exception& failure) {
    host.report_failure(failure.what());
  }
  host.send(R"({"type":"ready"})");
  while (true) {
    Order order = host.receive();
    if (::fork() != 0) continue;
    host = Host(base::Descriptor());
    enter(std::move(order));
  }
}

bool was_started_by_host() {
  int type = 0;
  socklen_t size = sizeof type;
  return ::getsockopt(base::kInheritedSocket, SOL_SOCKET, SO_TYPE, &type, &size) == 0;
}

}  // namespace
}  // namespace mantlet::guest

// NOLINTNEXTLINE(bugprone-exception-escape): if the host cannot be told, it sees the zygote die.
int main() {
  using namespace mantlet::guest;
  if (!was_started_by_host()) {
    std::fputs("Mantlet starts this program by itself, for JavaScript sandboxes.\n", stderr);
    return 2;
  }
  finish_on_new_stack(kScriptStackBytes + kStackHeadroom, serve_forks);
}
