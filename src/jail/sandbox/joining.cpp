// The order of the steps is the security property.

#include "jail/sandbox/joining.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>

#include "jail/namespaces.h"
#include "jail/privileges.h"
#include "jail/program_filter.h"
#include "jail/sandbox/census.h"

namespace mantlet::jail {
namespace {

using base::checked;
using base::Descriptor;

constexpr int kNiceness = 10;
constexpr std::uint64_t kMaxOpenFiles = 1024;

// A preloaded module may still close one of them, so their numbers stay taken.
void blank_descriptors_but(int channel, int pidfd) {
  std::vector<int> open_ones;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    open_ones.push_back(std::stoi(entry.path().filename()));
  }
  std::erase_if(open_ones, [&](int number) {
    const bool is_kept = number <= STDERR_FILENO || number == channel || number == pidfd;
    return is_kept || ::fcntl(number, F_GETFD) < 0;
  });
  const Descriptor blank = base::socket_pair(SOCK_STREAM).first;
  for (const int number : open_ones) {
    checked(::dup3(blank.get(), number, O_CLOEXEC), "blanking a descriptor");
  }
}

void volunteer_for_the_oom_killer() {
  const Descriptor score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  base::write_all(score.get(), "1000", "writing oom_score_adj");
}

// Each sandbox starts at another processor, so that they spread out.
void limit_processors(std::uint64_t count) {
  cpu_set_t allowed;
  checked(::sched_getaffinity(0, sizeof allowed, &allowed), "listing the processors");
  std::vector<std::size_t> processors;
  for (std::size_t processor = 0; processor < CPU_SETSIZE; ++processor) {
    if (CPU_ISSET(processor, &allowed)) processors.push_back(processor);
  }
  cpu_set_t chosen;
  CPU_ZERO(&chosen);
  const auto first = static_cast<std::size_t>(::getpid());
  for (std::size_t step = 0; step < std::min<std::size_t>(count, processors.size()); ++step) {
    CPU_SET(processors[(first + step) % processors.size()], &chosen);
  }
  checked(::sched_setaffinity(0, sizeof chosen, &chosen), "choosing processors");
  // So that the server answers however busy its sandboxes are.
  ::setpriority(PRIO_PROCESS, 0, kNiceness);
}

// Cells run under `usual`. The driver lifts that for its own work, so that a sandbox which is at
// its limit can still be saved.
void limit_with_reserve(int resource, std::uint64_t usual, std::uint64_t reserve) {
  limit_resource(resource, usual + reserve);
  rlimit limit{};
  checked(::getrlimit(resource, &limit), "reading a resource limit");
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_cur, usual);
  checked(::setrlimit(resource, &limit), "setting a resource limit");
}

void limit_resources(const SandboxLimits& limits) {
  // The warden, the checkpoint and the writer of a snapshot.
  constexpr std::uint64_t kOwnProcesses = 3;
  constexpr std::uint64_t kOwnDescriptors = 16;
  const std::uint64_t inherited = bytes_in_report("/proc/self/status", {"VmData"});
  limit_with_reserve(RLIMIT_DATA, inherited + limits.memory_bytes, limits.memory_bytes);
  limit_with_reserve(RLIMIT_NPROC, limits.processes + kOwnProcesses, kOwnProcesses);
  limit_with_reserve(RLIMIT_NOFILE, kMaxOpenFiles, kOwnDescriptors);
  limit_resource(RLIMIT_NICE, 0);
  limit_resource(RLIMIT_RTPRIO, 0);
  forbid_core_dumps();
}

void become(Account guest) {
  if (::geteuid() == guest.user) return;
  checked(::setgroups(0, nullptr), "leaving root's groups");
  checked(::setresgid(guest.group, guest.group, guest.group), "changing the group");
  checked(::setresuid(guest.user, guest.user, guest.user), "changing the user");
}

}  // namespace

void join_sandbox(Descriptor entrance, int channel, std::uint64_t cpus) {
  blank_descriptors_but(channel, entrance.get());
  volunteer_for_the_oom_killer();
  limit_processors(cpus);
  join_namespaces_of(entrance.get());
}

void confine_self(const SandboxLimits& limits) {
  // A process group reaches across namespaces, to the zygote and the other sandboxes.
  checked(::setsid(), "starting a session");
  limit_resources(limits);
  become(Account::for_sandboxes());
  checked(::chdir(kSandboxFolder), "entering the working folder");
  drop_privileges();
  // Otherwise its entries in /proc are closed to it, and to the warden.
  checked(::prctl(PR_SET_DUMPABLE, 1, 0, 0, 0), "opening /proc/self");
  add_landlock_within_view(Confinement::of_system(Tier::Namespaces, false), limits.scratch());
  sandbox_filter().install();
}

}  // namespace mantlet::jail
