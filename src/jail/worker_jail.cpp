#include "jail/worker_jail.h"

#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/descriptor.h"
#include "base/process.h"
#include "base/remedies.h"
#include "jail/privileges.h"

namespace mantlet::jail {
namespace {

constexpr std::uint32_t kHarmlessMapFlags = MAP_FIXED | MAP_NORESERVE | MAP_POPULATE;
constexpr std::uint32_t kHarmlessMessageFlags = MSG_DONTWAIT | MSG_NOSIGNAL;
constexpr std::uint32_t kForkBookkeeping = CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID;

std::vector<Allow> worker_rules() {
  return {
      // The channel to the host. Neither call can pass a descriptor or urgent data.
      {SYS_recvfrom, {{.argument = 3, .value = 0, .mask = ~kHarmlessMessageFlags}}},
      {SYS_sendto, {{.argument = 3, .value = 0, .mask = ~kHarmlessMessageFlags}}},
      // Lets the host run while the worker polls for a reply.
      {SYS_sched_yield},
      // The heap and the stack: private, anonymous and never executable.
      {SYS_mmap,
       {{.argument = 2, .value = 0, .mask = ~std::uint32_t{PROT_READ | PROT_WRITE}},
        {.argument = 3, .value = MAP_PRIVATE | MAP_ANONYMOUS, .mask = ~kHarmlessMapFlags}}},
      {SYS_mremap},
      {SYS_munmap},
      {SYS_brk},
      // The memory limit comes with the run. Without capabilities it can only be lowered.
      {SYS_setrlimit, {{.argument = 0, .value = RLIMIT_AS}}},
      // Switching to the program's stack.
      {SYS_rt_sigprocmask},
      // pthread_once, which the first C++ exception runs.
      {SYS_futex, {{.argument = 1, .value = FUTEX_WAKE_PRIVATE}}},
      {SYS_exit_group},
  };
}

std::vector<Allow> zygote_rules() {
  std::vector<Allow> rules = worker_rules();
  rules.append_range(std::vector<Allow>{
      // Making a worker and handing it to the host.
      {SYS_socketpair, {{.argument = 0, .value = AF_UNIX}}},
      {SYS_clone, {{.argument = 0, .value = base::kForkFlags}}},
      {SYS_sendmsg},
      {SYS_close},
      // The steps of enter_as_worker.
      {SYS_prctl, {{.argument = 0, .value = PR_SET_PDEATHSIG}}},
      {SYS_getppid},
      {SYS_seccomp, {{.argument = 0, .value = SECCOMP_SET_MODE_FILTER}}},
  });
  return rules;
}

}  // namespace

void require_signals_by_pidfd() {
  constexpr int kNoProcess = -1;
  ::syscall(SYS_pidfd_send_signal, kNoProcess, 0, nullptr, 0);
  if (errno != EBADF) base::throw_lacking(base::Need::Processes, "trying pidfd_send_signal");
}

WorkerJail::WorkerJail() : zygote_filter_(zygote_rules()), worker_filter_(worker_rules()) {}

void WorkerJail::enter_as_zygote(int socket) {
  zygote_ = ::getpid();
  base::close_all_except(socket);
  require_signals_by_pidfd();
  base::checked(::chdir("/"), "leaving the working folder");
  forbid_core_dumps();
  drop_privileges();
  zygote_filter_.install();
}

void WorkerJail::enter_as_worker() const {
  die_with(zygote_);
  worker_filter_.install();
}

Filter interpreter_filter() {
  std::vector<Allow> rules = worker_rules();
  // Only the first rule for a call counts.
  std::erase_if(rules, [](const Allow& rule) { return rule.system_call == SYS_setrlimit; });
  rules.append_range(std::vector<Allow>{
      // The host's orders, which bring descriptors.
      {SYS_recvmsg},
      {SYS_dup2},
      {SYS_close},
      // Files and output.
      {SYS_openat},
      {SYS_read},
      {SYS_pread64},
      {SYS_write},
      {SYS_lseek},
      {SYS_stat},
      {SYS_lstat},
      {SYS_fstat},
      {SYS_getdents64},
      {SYS_mkdir},
      {SYS_rmdir},
      {SYS_rename},
      {SYS_unlink},
      // Time, chance and interrupts.
      {SYS_clock_gettime},
      {SYS_poll},
      {SYS_restart_syscall},
      {SYS_getrandom},
      {SYS_rt_sigreturn},
      // The checkpoint, and the writer of a snapshot.
      {SYS_clone, {{.argument = 0, .value = SIGCHLD, .mask = ~kForkBookkeeping}}},
      {SYS_set_robust_list},
      {SYS_getpid},
      // The memory that is reserved for saving and loading. Its hard limit cannot be raised.
      {SYS_getrlimit},
      {SYS_setrlimit, {{.argument = 0, .value = RLIMIT_DATA}}},
      // qsort asks how much memory there is.
      {SYS_sysinfo},
  });
  return Filter(rules);
}

}  // namespace mantlet::jail
