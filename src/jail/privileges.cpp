#include "jail/privileges.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/descriptor.h"
#include "base/remedies.h"

namespace mantlet::jail {
namespace {

// Not glibc's setrlimit, which uses prlimit64: that call can also name another process.
long set_own_limit(int resource, std::uint64_t value) {
  const rlimit limit{value, value};
  return ::syscall(SYS_setrlimit, resource, &limit);
}

}  // namespace

void drop_privileges() {
  base::required(base::Need::Seccomp, ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
                 "setting no_new_privs");
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  base::required(base::Need::Seccomp, ::syscall(SYS_capset, &header, none.data()),
                 "dropping capabilities");
}

// Where dumps are piped to a program, such as systemd-coredump, the kernel ignores every limit but
// 1. That is also too small for a file.
void forbid_core_dumps() {
  limit_resource(RLIMIT_CORE, 1);
}

void die_with(pid_t parent) {
  base::checked(::prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0), "setting the parent-death signal");
  const bool parent_is_gone = ::getppid() != parent;
  if (parent_is_gone) ::_exit(1);
}

void limit_resource(int resource, std::uint64_t value) {
  const bool failed = set_own_limit(resource, value) < 0;
  // EPERM means that a tighter limit was inherited.
  if (failed && errno != EPERM) base::throw_errno("setting a resource limit");
}

void limit_address_space(std::uint64_t bytes) {
  limit_resource(RLIMIT_AS, bytes);
}

}  // namespace mantlet::jail
