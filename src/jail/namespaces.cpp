#include "jail/namespaces.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <string>

#include "base/descriptor.h"

namespace mantlet::jail {
namespace {

void write_setting(const char* path, const std::string& text) {
  const base::Descriptor file(::open(path, O_WRONLY | O_CLOEXEC));
  if (!file || ::write(file.get(), text.data(), text.size()) < 0) {
    base::throw_errno(std::string("writing ") + path);
  }
}

std::string mapping_to_itself(unsigned id) {
  return std::to_string(id) + ' ' + std::to_string(id) + " 1";
}

}  // namespace

pid_t fork_into_namespaces(bool has_network) {
  const uid_t user = ::geteuid();
  const gid_t group = ::getegid();
  const long flags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS |
                     (has_network ? 0 : CLONE_NEWNET) | SIGCHLD;
  const long child = base::checked(::syscall(SYS_clone, flags, 0, 0, 0, 0), "creating namespaces");
  if (child == 0) {
    write_setting("/proc/self/setgroups", "deny");
    write_setting("/proc/self/gid_map", mapping_to_itself(group));
    write_setting("/proc/self/uid_map", mapping_to_itself(user));
  }
  return static_cast<pid_t>(child);
}

}  // namespace mantlet::jail
