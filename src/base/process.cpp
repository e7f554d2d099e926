#include "base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/remedies.h"

namespace mantlet::base {
namespace {

// Newer than the kernel headers that we build against.
constexpr unsigned kClonePidfd = 0x1000;
constexpr long kSysCloseRange = 436;
constexpr const char* kClosing = "closing inherited descriptors with close_range";

}  // namespace

const unsigned kForkFlags = kClonePidfd | SIGCHLD;

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) {
    pointers.push_back(const_cast<char*>(text.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

Child::Child(const std::string& path, int socket, std::vector<std::string> arguments,
             const std::vector<std::string>& environment) {
  // Before 2.29, glibc leaves close-on-exec set when a descriptor is duplicated onto itself.
  const Descriptor moved(
      checked(::fcntl(socket, F_DUPFD_CLOEXEC, kInheritedSocket + 1), "duplicating a descriptor"));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, moved.get(), kInheritedSocket);

  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  arguments.insert(arguments.begin(), path);
  const int failure = ::posix_spawn(&pid_, path.c_str(), &actions, &attributes,
                                    pointers_to(arguments).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    errno = failure;
    throw_unexecutable(path);
  }
}

Child::~Child() {
  // If the application reaps children itself, the id may be another process's by now.
  if (::waitpid(pid_, nullptr, WNOHANG) != 0) return;
  ::kill(pid_, SIGKILL);
  TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
}

ProcessHandle::~ProcessHandle() {
  if (pidfd_) ::syscall(SYS_pidfd_send_signal, pidfd_.get(), SIGKILL, nullptr, 0);
}

std::optional<Descriptor> fork_with_pidfd() {
  int pidfd = -1;
  const long pid = required(
      Need::Processes, ::syscall(SYS_clone, kForkFlags, nullptr, &pidfd, nullptr, 0), "forking");
  if (pid == 0) return std::nullopt;
  return Descriptor(pidfd);
}

void close_all_except(int kept) {
  if (kept > 0) required(Need::Processes, ::syscall(kSysCloseRange, 0, kept - 1, 0), kClosing);
  close_all_above(kept);
}

void close_all_above(int last_kept) {
  required(Need::Processes, ::syscall(kSysCloseRange, last_kept + 1, ~0U, 0), kClosing);
}

}  // namespace mantlet::base
