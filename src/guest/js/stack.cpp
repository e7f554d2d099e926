#include "guest/js/stack.h"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/descriptor.h"

namespace mantlet::guest {
namespace {

constexpr std::size_t kGuardBytes = 1024 * 1024;

const std::function<void()>* pending_body = nullptr;

void* map(void* address, std::size_t bytes, int protection, int flags) {
  flags |= MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* mapped = ::mmap(address, bytes, protection, flags, -1, 0);
  if (mapped == MAP_FAILED) base::throw_errno("mapping the stack");
  return mapped;
}

void enter() noexcept {
  (*pending_body)();
  ::_exit(0);
}

}  // namespace

void finish_on_new_stack(std::size_t bytes, const std::function<void()>& body) {
  void* lowest = map(nullptr, kGuardBytes + bytes, PROT_READ | PROT_WRITE, 0);
  map(lowest, kGuardBytes, PROT_NONE, MAP_FIXED);

  ucontext_t switched;
  base::checked(::getcontext(&switched), "switching stacks");
  switched.uc_stack = {.ss_sp = lowest, .ss_size = kGuardBytes + bytes};
  switched.uc_link = nullptr;
  pending_body = &body;
  ::makecontext(&switched, enter, 0);
  ::setcontext(&switched);
  base::throw_errno("switching stacks");
}

}  // namespace mantlet::guest
