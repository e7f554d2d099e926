#include "jail/namespaces.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <format>
#include <string>

#include "base/process.h"
#include "base/remedies.h"

namespace mantlet::jail {
namespace {

using base::Need;

constexpr long kAllButNetwork =
    CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS;
constexpr unsigned kNobody = 65534;

void write_setting(const std::string& path, const std::string& text) {
  const base::Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file || ::write(file.get(), text.data(), text.size()) < 0) {
    base::throw_lacking(Need::IdMaps, "writing " + path);
  }
}

std::string mapping_to_themselves(unsigned own, unsigned other) {
  const auto line = [](unsigned id) { return std::format("{0} {0} 1\n", id); };
  return own == other ? line(own) : line(own) + line(other);
}

void map_ids(const std::string& process, Account own, Account other) {
  // Only root may let a namespace change its groups, and its guest must shed them.
  if (own.user == other.user) write_setting("/proc/" + process + "/setgroups", "deny");
  write_setting("/proc/" + process + "/gid_map", mapping_to_themselves(own.group, other.group));
  write_setting("/proc/" + process + "/uid_map", mapping_to_themselves(own.user, other.user));
}

Account own_account() {
  return {::geteuid(), ::getegid()};
}

}  // namespace

Account Account::for_sandboxes() {
  return ::geteuid() == 0 ? Account{kNobody, kNobody} : own_account();
}

pid_t fork_into_namespaces(bool has_network) {
  const Account own = own_account();
  const long flags = kAllButNetwork | (has_network ? 0 : CLONE_NEWNET) | SIGCHLD;
  const long child = base::required(Need::Namespaces, ::syscall(SYS_clone, flags, 0, 0, 0, 0),
                                    "creating namespaces");
  if (child == 0) map_ids("self", own, own);
  return static_cast<pid_t>(child);
}

// A second id can be mapped only from outside, so the child waits for its parent to do that.
std::optional<base::Descriptor> fork_into_namespaces_for(Account guest) {
  auto [parents, childs] = base::socket_pair(SOCK_SEQPACKET);
  int pidfd = -1;
  const long flags = kAllButNetwork | CLONE_NEWNET | base::kForkFlags;
  const long child = base::required(Need::Namespaces, ::syscall(SYS_clone, flags, 0, &pidfd, 0, 0),
                                    "creating namespaces");
  if (child == 0) {
    parents = {};
    char mapped = 0;
    if (::read(childs.get(), &mapped, 1) != 1) ::_exit(1);
    return std::nullopt;
  }
  map_ids(std::to_string(child), own_account(), guest);
  base::send_packet(parents.get(), "m");
  return base::Descriptor(pidfd);
}

void join_namespaces_of(int pidfd) {
  base::required(Need::Namespaces, ::setns(pidfd, kAllButNetwork | CLONE_NEWNET),
                 "joining the sandbox's namespaces");
}

}  // namespace mantlet::jail
