#include "guest/js/worker.h"

#include "guest/js/session.h"
#include "guest/js/stack.h"
#include "jail/privileges.h"

namespace mantlet::guest {
namespace {

// The program's own image, the TypeScript stripper and the messages in transit.
constexpr std::uint64_t kRuntimeAddressSpace = 320 * 1024 * 1024;

}  // namespace

void serve_one_run(int socket) {
  Channel channel(socket);
  const wire::Start start = channel.await_start();

  // The engine's allocator enforces the memory limit. The kernel's looser bound, with room
  // for fragmentation, also holds if the engine has been subverted.
  const std::size_t stack_bytes = Session::native_stack_bytes(start.stack_bytes);
  jail::limit_address_space(kRuntimeAddressSpace + stack_bytes + 3ULL * start.memory_bytes);
  finish_on_new_stack(stack_bytes, [&] { Session(channel, start).run(); });
}

}  // namespace mantlet::guest
