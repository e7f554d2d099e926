#include "jail/program_filter.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/sockios.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <initializer_list>

#include "jail/landlock.h"
#include "jail/recent_calls.h"

namespace mantlet::jail {
namespace {

using Rules = std::vector<Rule>;

constexpr std::uint32_t kNamespaceFlags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID |
                                          CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS |
                                          CLONE_NEWCGROUP;
constexpr std::uint32_t kSocketTypeMask = 0xF;
constexpr std::uint32_t kIoPriorityOfProcess = 1;
constexpr std::uint32_t kUnnamedFile = O_TMPFILE & ~O_DIRECTORY;

// The calls that open a file, and the position of their flags, which the mode follows.
constexpr std::pair<long, unsigned> kOpenCalls[] = {{SYS_open, 1}, {SYS_openat, 2}};

Condition has_bit(unsigned argument, std::uint32_t bit) {
  return {.argument = argument, .value = bit, .mask = bit};
}

void refuse(Rules& rules, int error, std::initializer_list<long> calls) {
  for (const long call : calls) {
    rules.push_back({call, error});
  }
}

// Refuses a call unless one of `cases` holds.
void allow_only(Rules& rules, long call, std::initializer_list<Condition> cases) {
  for (const Condition& condition : cases) {
    rules.push_back({call, Rule::kAllowed, {condition}});
  }
  refuse(rules, EPERM, {call});
}

void close_kernel_interfaces(Rules& rules) {
  // A filter cannot see what these are asked to do. Programs fall back on older calls.
  refuse(rules, ENOSYS, {kSysClone3, SYS_openat2, SYS_io_uring_setup});
  // New namespaces bring capabilities, and with them mounts.
  allow_only(rules, SYS_clone, {{.argument = 0, .value = 0, .mask = kNamespaceFlags}});
  refuse(rules, EPERM,
         {SYS_unshare, SYS_setns, SYS_mount, SYS_umount2, SYS_pivot_root, SYS_open_tree,
          SYS_move_mount, SYS_fsopen, SYS_fspick, kSysMountSetattr, SYS_open_by_handle_at});
  // The memory and descriptors of other processes.
  refuse(rules, EPERM, {SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, kSysPidfdGetfd});
  // The user's keys and the kernel's log, which no namespace separates.
  refuse(rules, EPERM, {SYS_keyctl, SYS_add_key, SYS_request_key, SYS_syslog});
  // Large parts of the kernel that ordinary programs do without.
  refuse(rules, EPERM, {SYS_bpf, SYS_perf_event_open, SYS_userfaultfd, SYS_fanotify_init});
}

// No rule on paths stops a connection to a Unix socket, such as Docker's, so none can be made. A
// connected pair is harmless, unless it is of datagrams, which can be sent to any address.
void limit_sockets(Rules& rules, bool has_network) {
  for (const std::uint32_t type : {SOCK_STREAM, SOCK_SEQPACKET}) {
    // TIPC makes pairs too, and naming any other family has the kernel load its module.
    rules.push_back({SYS_socketpair, Rule::kAllowed, {{0, AF_UNIX}, {1, type, kSocketTypeMask}}});
  }
  refuse(rules, EPERM, {SYS_socketpair});
  if (!has_network) return refuse(rules, EPERM, {SYS_socket});
  // getaddrinfo asks which addresses the host has.
  rules.push_back({SYS_socket, Rule::kAllowed, {{0, AF_NETLINK}, {2, NETLINK_ROUTE}}});
  allow_only(rules, SYS_socket, {{0, AF_INET}, {0, AF_INET6}});
}

// Such a file would lend the user's rights to whoever runs it, outside the jail.
void forbid_set_user_id_files(Rules& rules) {
  for (const long call : {SYS_chmod, SYS_fchmod, SYS_creat, SYS_mknod}) {
    rules.push_back({call, EPERM, {has_bit(1, S_ISUID)}});
  }
  for (const long call : {SYS_fchmodat, SYS_mknodat}) {
    rules.push_back({call, EPERM, {has_bit(2, S_ISUID)}});
  }
  for (const auto& [call, flags] : kOpenCalls) {
    rules.push_back({call, EPERM, {has_bit(flags, O_CREAT), has_bit(flags + 1, S_ISUID)}});
    rules.push_back({call, EPERM, {has_bit(flags, kUnnamedFile), has_bit(flags + 1, S_ISUID)}});
  }
}

void forbid_system_v_ipc(Rules& rules) {
  refuse(rules, EPERM,
         {SYS_shmget, SYS_shmat, SYS_shmctl, SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl,
          SYS_msgget, SYS_msgsnd, SYS_msgrcv, SYS_msgctl, SYS_mq_open, SYS_mq_unlink});
}

// Lowering another process's limits can kill it.
void forbid_limiting_others(Rules& rules) {
  allow_only(rules, SYS_prlimit64, {{.argument = 0, .value = 0}});
}

// Landlock does not keep a process from starving the user's others of processor time or disk.
void forbid_rescheduling_others(Rules& rules) {
  const auto self = static_cast<std::uint32_t>(::getpid());
  for (const long call :
       {SYS_sched_setaffinity, SYS_sched_setscheduler, SYS_sched_setparam, SYS_sched_setattr}) {
    allow_only(rules, call, {{0, 0}, {0, self}});
  }
  for (const std::uint32_t process : {0U, self}) {
    rules.push_back({SYS_setpriority, Rule::kAllowed, {{0, PRIO_PROCESS}, {1, process}}});
    rules.push_back({SYS_ioprio_set, Rule::kAllowed, {{0, kIoPriorityOfProcess}, {1, process}}});
  }
  refuse(rules, EPERM, {SYS_setpriority, SYS_ioprio_set});
}

void forbid_truncation_by_name(Rules& rules) {
  refuse(rules, EPERM, {SYS_truncate});
  for (const auto& [call, flags] : kOpenCalls) {
    // These are the two access modes that Landlock does not take for writing.
    for (const std::uint32_t mode : {std::uint32_t{O_RDONLY}, std::uint32_t{O_ACCMODE}}) {
      rules.push_back({call, EPERM, {{flags, mode | O_TRUNC, O_ACCMODE | O_TRUNC}}});
    }
  }
}

// A filter cannot tell a descendant from a stranger, so only the first process and a sender's own
// group can be signalled.
void limit_signals(Rules& rules) {
  const auto self = static_cast<std::uint32_t>(::getpid());
  allow_only(rules, SYS_kill, {{0, 0}, {0, self}, {0, -self}});
  for (const long call : {SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo}) {
    allow_only(rules, call, {{0, self}});
  }
  refuse(rules, EPERM, {SYS_pidfd_send_signal});
  // A descriptor's owner is sent a signal when it becomes ready.
  rules.push_back({SYS_fcntl, EPERM, {{1, F_SETOWN}}});
  rules.push_back({SYS_fcntl, EPERM, {{1, F_SETOWN_EX}}});
  rules.push_back({SYS_ioctl, EPERM, {{1, FIOSETOWN}}});
  rules.push_back({SYS_ioctl, EPERM, {{1, SIOCSPGRP}}});
}

}  // namespace

Filter program_filter(const Confinement& confinement, int landlock_version) {
  Rules rules;
  close_kernel_interfaces(rules);
  if (confinement.has_unix_sockets) rules.push_back({SYS_socket, Rule::kAllowed, {{0, AF_UNIX}}});
  limit_sockets(rules, confinement.has_network);
  forbid_set_user_id_files(rules);
  if (confinement.tier == Tier::Landlock) {
    forbid_system_v_ipc(rules);
    forbid_limiting_others(rules);
    forbid_rescheduling_others(rules);
    if (landlock_version < kLandlockTruncation) forbid_truncation_by_name(rules);
    if (landlock_version < kLandlockSignals) limit_signals(rules);
  }
  return {rules, kSysLandlockRestrictSelf};
}

Filter sandbox_filter() {
  Rules rules;
  close_kernel_interfaces(rules);
  limit_sockets(rules, false);
  forbid_set_user_id_files(rules);
  // The warden may be the same user.
  forbid_limiting_others(rules);
  // These hold memory that belongs to no process and no folder. Programs fall back on /dev/shm.
  forbid_system_v_ipc(rules);
  refuse(rules, ENOSYS, {SYS_memfd_create});
  refuse(rules, EPERM, {SYS_sched_setaffinity});
  return {rules, kSysLandlockRestrictSelf};
}

}  // namespace mantlet::jail
