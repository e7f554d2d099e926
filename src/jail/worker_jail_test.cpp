// Actions are tried against the real kernel: by a free process, by a zygote and by a worker. They
// use raw system calls, since the sanitizers' wrappers make calls of their own.

#include "jail/worker_jail.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "base/descriptor.h"
#include "base/process.h"
#include "jail/privileges.h"

namespace mantlet::jail {
namespace {

constexpr long kPage = 4096;
constexpr long kGiB = 1L << 30;
constexpr long kReadWrite = PROT_READ | PROT_WRITE;
constexpr long kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS;

// Takes the socket that the jail keeps. A negative result is a failure.
using Attempt = long (*)(int socket);

enum class Stage { Free, Zygote, Worker, Interpreter };

void leave(int status) {
  ::syscall(SYS_exit_group, status);
}

long send_byte(int socket, long flags = 0) {
  return ::syscall(SYS_sendto, socket, "x", 1, flags, nullptr, 0);
}

long receive_byte(int socket) {
  char byte = 0;
  return ::syscall(SYS_recvfrom, socket, &byte, 1, 0, nullptr, nullptr);
}

long map(long protection, long flags, long size = kPage) {
  return ::syscall(SYS_mmap, nullptr, size, protection, flags, -1, 0);
}

long set_limit(int resource, rlim_t value) {
  const rlimit limit{value, value};
  return ::syscall(SYS_setrlimit, resource, &limit);
}

// Returns only in the worker. The zygote lasts until the worker's end closes their socket pair.
void fork_worker(const WorkerJail& jail) {
  std::array<int, 2> ends{};
  ::syscall(SYS_socketpair, AF_UNIX, SOCK_STREAM, 0, ends.data());
  if (const auto worker = base::fork_with_pidfd()) {
    ::syscall(SYS_close, ends[1]);
    receive_byte(ends[0]);
    leave(0);
  }
  jail.enter_as_worker();
}

struct Subject {
  // The free process or the zygote.
  pid_t child;
  base::Descriptor socket;
};

Subject start(Stage stage, Attempt action) {
  // A zygote cannot wait for its worker. This way the test inherits the worker, and can.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  auto [ours, theirs] = base::socket_pair(SOCK_STREAM);
  WorkerJail jail;
  const Filter interpreter = interpreter_filter();
  const pid_t child = base::checked(::fork(), "forking");
  if (child == 0) {
    if (stage == Stage::Interpreter) {
      forbid_core_dumps();
      drop_privileges();
      interpreter.install();
    }
    if (stage == Stage::Zygote || stage == Stage::Worker) jail.enter_as_zygote(theirs.get());
    if (stage == Stage::Worker) fork_worker(jail);
    leave(action(theirs.get()) < 0 ? 1 : 0);
  }
  return {child, std::move(ours)};
}

// Reaps the subject and whatever it forked, and says how the one that acted ended.
std::string await_fate(const Subject& subject, Stage stage) {
  int status = -1;
  int reaped_status = 0;
  for (pid_t reaped = 0; (reaped = ::wait(&reaped_status)) > 0;) {
    const bool is_child = reaped == subject.child;
    if (is_child != (stage == Stage::Worker)) status = reaped_status;
  }
  if (status == -1) return "not run";
  if (WIFEXITED(status)) return WEXITSTATUS(status) == 0 ? "works" : "fails";
  return WTERMSIG(status) == SIGSYS ? "refused" : "signal " + std::to_string(WTERMSIG(status));
}

std::string fate(Stage stage, Attempt action) {
  return await_fate(start(stage, action), stage);
}

std::string fates(Attempt action) {
  return "free: " + fate(Stage::Free, action) + ", zygote: " + fate(Stage::Zygote, action) +
         ", worker: " + fate(Stage::Worker, action);
}

constexpr const char* kAllowed = "free: works, zygote: works, worker: works";
constexpr const char* kOnlyForTheZygote = "free: works, zygote: works, worker: refused";
constexpr const char* kRefusedToBoth = "free: works, zygote: refused, worker: refused";

// Says that it is ready, and lasts until the test hangs up.
long linger(int socket) {
  send_byte(socket);
  return receive_byte(socket);
}

std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path).rdbuf();
  return contents.str();
}

TEST(WorkerJail, TheChannelCarriesPlainBytesOnly) {
  EXPECT_EQ(fates([](int socket) { return send_byte(socket, MSG_NOSIGNAL); }), kAllowed);
  EXPECT_EQ(fate(Stage::Worker, [](int socket) { return send_byte(socket, MSG_OOB); }), "refused");
}

TEST(WorkerJail, OnlyTheZygoteCanPassDescriptors) {
  const Attempt send_message = [](int socket) {
    const msghdr message{};
    return ::syscall(SYS_sendmsg, socket, &message, 0);
  };
  EXPECT_EQ(fates(send_message), kOnlyForTheZygote);
}

TEST(WorkerJail, FilesAreOutOfReach) {
  EXPECT_EQ(fates([](int) { return ::syscall(SYS_open, "/", O_RDONLY); }), kRefusedToBoth);
  EXPECT_EQ(fates([](int) { return ::syscall(SYS_openat, AT_FDCWD, "/", O_RDONLY); }),
            kRefusedToBoth);
  EXPECT_EQ(fates([](int) { return ::syscall(SYS_access, "/", F_OK); }), kRefusedToBoth);
  EXPECT_EQ(fates([](int) { return ::syscall(SYS_memfd_create, "file", 0); }), kRefusedToBoth);
}

TEST(WorkerJail, NoSocketCanBeOpened) {
  EXPECT_EQ(fates([](int) { return ::syscall(SYS_socket, AF_INET, SOCK_STREAM, 0); }),
            kRefusedToBoth);
  EXPECT_EQ(fates([](int) { return ::syscall(SYS_socket, AF_UNIX, SOCK_STREAM, 0); }),
            kRefusedToBoth);
}

TEST(WorkerJail, OnlyTheZygoteMakesSocketPairs) {
  const Attempt make_pair = [](int) {
    std::array<int, 2> ends{};
    return ::syscall(SYS_socketpair, AF_UNIX, SOCK_STREAM, 0, ends.data());
  };
  EXPECT_EQ(fates(make_pair), kOnlyForTheZygote);
}

TEST(WorkerJail, NoProgramCanBeExecuted) {
  const Attempt execute = [](int) {
    const std::array<const char*, 4> arguments{"sh", "-c", "true", nullptr};
    return ::syscall(SYS_execve, "/bin/sh", arguments.data(), nullptr);
  };
  EXPECT_EQ(fates(execute), kRefusedToBoth);
}

TEST(WorkerJail, OnlyTheZygoteForksAndOnlyInOneWay) {
  const Attempt fork_as_the_zygote_does = [](int) {
    int pidfd = -1;
    return ::syscall(SYS_clone, base::kForkFlags, nullptr, &pidfd, nullptr, 0);
  };
  const Attempt fork_sharing_descriptors = [](int) {
    int pidfd = -1;
    return ::syscall(SYS_clone, base::kForkFlags | CLONE_FILES, nullptr, &pidfd, nullptr, 0);
  };
  EXPECT_EQ(fates(fork_as_the_zygote_does), kOnlyForTheZygote);
  EXPECT_EQ(fates(fork_sharing_descriptors), kRefusedToBoth);
  EXPECT_EQ(fates([](int) { return ::syscall(SYS_fork); }), kRefusedToBoth);
}

TEST(WorkerJail, PrivateMemoryCanBeManaged) {
  const Attempt manage = [](int) {
    const long small = map(kReadWrite, kAnonymous);
    const long large = ::syscall(SYS_mremap, small, kPage, 2 * kPage, MREMAP_MAYMOVE);
    return ::syscall(SYS_munmap, large, 2 * kPage);
  };
  EXPECT_EQ(fates(manage), kAllowed);
  EXPECT_EQ(fates([](int) { return map(PROT_NONE, kAnonymous | MAP_NORESERVE); }), kAllowed);
  EXPECT_EQ(fates([](int) { return ::syscall(SYS_brk, 0); }), kAllowed);
}

TEST(WorkerJail, MemoryIsNeverExecutableOrShared) {
  const Attempt make_executable = [](int) {
    return ::syscall(SYS_mprotect, map(kReadWrite, kAnonymous), kPage, PROT_READ | PROT_EXEC);
  };
  EXPECT_EQ(fates(make_executable), kRefusedToBoth);
  EXPECT_EQ(fates([](int) { return map(PROT_READ | PROT_EXEC, kAnonymous); }), kRefusedToBoth);
  EXPECT_EQ(fates([](int) { return map(kReadWrite, MAP_SHARED | MAP_ANONYMOUS); }), kRefusedToBoth);
}

TEST(WorkerJail, NoSignalCanBeSent) {
  // Signal 0 only asks whether one could be sent.
  EXPECT_EQ(fates([](int) { return ::syscall(SYS_kill, 0, 0); }), kRefusedToBoth);
}

TEST(WorkerJail, AFutexCanBeWokenButNotShared) {
  static int word = 0;
  EXPECT_EQ(fates([](int) { return ::syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1); }),
            kAllowed);
  EXPECT_EQ(fates([](int) { return ::syscall(SYS_futex, &word, FUTEX_WAKE, 1); }), kRefusedToBoth);
}

TEST(WorkerJail, TheMemoryLimitBinds) {
  const Attempt map_much = [](int) { return map(PROT_NONE, kAnonymous, 2 * kGiB); };
  const Attempt map_much_under_a_limit = [](int) {
    limit_address_space(kGiB);
    return map(PROT_NONE, kAnonymous, 2 * kGiB);
  };
  EXPECT_EQ(fate(Stage::Worker, map_much), "works");
  EXPECT_EQ(fate(Stage::Worker, map_much_under_a_limit), "fails");
}

TEST(WorkerJail, EvenRootCannotRaiseTheMemoryLimit) {
  const Attempt lower = [](int) {
    limit_address_space(2 * kGiB);
    return set_limit(RLIMIT_AS, kGiB);
  };
  const Attempt raise = [](int) {
    limit_address_space(kGiB);
    return set_limit(RLIMIT_AS, 2 * kGiB);
  };
  EXPECT_EQ(fate(Stage::Worker, lower), "works");
  EXPECT_EQ(fate(Stage::Worker, raise), "fails");
}

TEST(WorkerJail, NoOtherLimitCanBeTouched) {
  const Attempt use_prlimit = [](int) {
    return ::syscall(SYS_prlimit64, 0, RLIMIT_AS, nullptr, nullptr);
  };
  EXPECT_EQ(fates([](int) { return set_limit(RLIMIT_CORE, 0); }), kRefusedToBoth);
  EXPECT_EQ(fates(use_prlimit), kRefusedToBoth);
}

TEST(WorkerJail, AWorkerDiesWithItsZygote) {
  const Subject subject = start(Stage::Worker, linger);
  ASSERT_EQ(receive_byte(subject.socket.get()), 1);
  ::kill(subject.child, SIGKILL);
  EXPECT_EQ(await_fate(subject, Stage::Worker), "signal " + std::to_string(SIGKILL));
}

TEST(WorkerJail, AWorkerCannotUntieItselfFromItsZygote) {
  EXPECT_EQ(fates([](int) { return ::syscall(SYS_prctl, PR_SET_PDEATHSIG, 0); }),
            kOnlyForTheZygote);
}

TEST(WorkerJail, ASandboxsEngineOpensFilesButNoSocketOrProgramAndChangesNoMode) {
  const auto fate_of = [](Attempt action) { return fate(Stage::Interpreter, action); };
  EXPECT_EQ(fate_of([](int) { return ::syscall(SYS_openat, AT_FDCWD, "/", O_RDONLY); }), "works");
  EXPECT_EQ(fate_of([](int) { return ::syscall(SYS_socket, AF_UNIX, SOCK_STREAM, 0); }), "refused");
  EXPECT_EQ(fate_of([](int) { return ::syscall(SYS_execve, "", nullptr, nullptr); }), "refused");
  EXPECT_EQ(fate_of([](int) { return ::syscall(SYS_chmod, "", 0); }), "refused");
  EXPECT_EQ(fate_of([](int) { return ::syscall(SYS_fchmod, -1, 0); }), "refused");
  EXPECT_EQ(fate_of([](int) { return map(PROT_READ | PROT_EXEC, kAnonymous); }), "refused");
}

TEST(WorkerJail, TheZygoteKeepsOneDescriptorAndNoPrivilege) {
  Subject subject = start(Stage::Zygote, linger);
  ASSERT_EQ(receive_byte(subject.socket.get()), 1);
  const std::filesystem::path process = "/proc/" + std::to_string(subject.child);

  const std::string status = contents_of(process / "status");
  EXPECT_TRUE(status.contains("NoNewPrivs:\t1\n")) << status;
  EXPECT_TRUE(status.contains("CapPrm:\t0000000000000000\n")) << status;
  rlimit inherited{};
  ::getrlimit(RLIMIT_CORE, &inherited);
  if (inherited.rlim_max > 0) {
    EXPECT_TRUE(
        contents_of(process / "limits").contains("core file size        1                    1"));
  }
  EXPECT_EQ(std::filesystem::read_symlink(process / "cwd"), "/");
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(process / "fd")), 1);

  subject.socket = {};
  EXPECT_EQ(await_fate(subject, Stage::Zygote), "works");
}

}  // namespace
}  // namespace mantlet::jail
