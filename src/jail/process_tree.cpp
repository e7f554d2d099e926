#include "jail/process_tree.h"

#include <dirent.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "base/clock.h"
#include "base/remedies.h"
#include "jail/privileges.h"

namespace mantlet::jail {
namespace {

using base::checked;

// Time for a program that is told to end to remove its lock files.
constexpr base::Milliseconds kGrace{200};
constexpr int kRetryMs = 10;
constexpr int kNoLifeline = -1;

bool is_own_child(pid_t process) {
  siginfo_t ignored{};
  return ::waitid(P_PID, static_cast<id_t>(process), &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

// A child's id cannot be reused until it is reaped, so this reaches no stranger. Killing its group
// too catches a process that keeps forking and exiting.
void kill_children() {
  DIR* processes = ::opendir("/proc");
  if (processes == nullptr) return;
  while (const dirent* entry = ::readdir(processes)) {
    const auto process = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (process <= 0 || !is_own_child(process)) continue;
    const pid_t group = ::getpgid(process);
    if (group > 1 && group != ::getpgrp()) ::killpg(group, SIGKILL);
    ::kill(process, SIGKILL);
  }
  ::closedir(processes);
}

}  // namespace

ProcessTree::ProcessTree(const std::function<void()>& become_program) {
  checked(::prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), "adopting orphans");
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  endings_ = base::Descriptor(
      checked(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watching for exits"));

  const pid_t parent = ::getpid();
  child_ = base::required(base::Need::Processes, ::fork(), "forking");
  if (child_ != 0) return;
  ::sigprocmask(SIG_UNBLOCK, &signals, nullptr);
  ::setsid();
  die_with(parent);
  become_program();
}

int ProcessTree::supervise(int lifeline) {
  while (status_ < 0 && await_an_ending(lifeline, -1))
    reap();
  if (status_ < 0) ask_to_end();
  kill_all();
  return status_;
}

bool ProcessTree::reap() {
  while (true) {
    int status = 0;
    const pid_t ended = ::waitpid(-1, &status, WNOHANG | __WALL);
    if (ended <= 0) return ended == 0;
    if (ended == child_ && status_ < 0) status_ = status;
  }
}

bool ProcessTree::await_an_ending(int lifeline, int timeout_ms) const {
  std::array<pollfd, 2> watched{{{endings_.get(), POLLIN, 0}, {lifeline, POLLRDHUP, 0}}};
  if (TEMP_FAILURE_RETRY(::poll(watched.data(), watched.size(), timeout_ms)) <= 0) return false;
  signalfd_siginfo ignored{};
  return watched[1].revents == 0 && ::read(endings_.get(), &ignored, sizeof ignored) > 0;
}

void ProcessTree::ask_to_end() {
  if (::killpg(child_, SIGTERM) != 0) ::kill(child_, SIGTERM);
  const base::Instant deadline = base::now() + kGrace;
  while (reap() && base::now() < deadline)
    await_an_ending(kNoLifeline, kRetryMs);
}

void ProcessTree::kill_all() {
  const bool owns_pid_namespace = ::getpid() == 1;
  while (reap()) {
    if (owns_pid_namespace) {
      ::kill(-1, SIGKILL);
    } else {
      kill_children();
    }
    await_an_ending(kNoLifeline, kRetryMs);
  }
}

}  // namespace mantlet::jail
