// Each filter is installed for real, in a child. There only raw system calls are safe, since the
// sanitizers' wrappers make calls of their own.

#include "jail/seccomp.h"

#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <future>
#include <string>
#include <system_error>

#include "jail/privileges.h"

namespace mantlet::jail {
namespace {

using Action = void (*)();

// Runs `action` in a child that may also exit, and says how that child ended.
std::string fate_under(std::vector<Allow> rules, Action action) {
  rules.push_back({SYS_exit_group});
  const Filter filter(rules);
  const pid_t child = ::fork();
  if (child == 0) {
    forbid_core_dumps();
    drop_privileges();
    filter.install();
    action();
    ::syscall(SYS_exit_group, 0);
  }
  int status = 0;
  if (child < 0 || ::waitpid(child, &status, 0) != child) return "not run";
  if (WIFEXITED(status)) return WEXITSTATUS(status) == 0 ? "allowed" : "failed";
  return WTERMSIG(status) == SIGSYS ? "refused" : "crashed";
}

// getpid ignores its arguments, which leaves the filter as their only judge.
template <long... Arguments>
void call_with() {
  ::syscall(SYS_getpid, Arguments...);
}

TEST(Seccomp, OnlyListedCallsAreAllowed) {
  EXPECT_EQ(fate_under({{SYS_getpid}}, call_with<>), "allowed");
  EXPECT_EQ(fate_under({{SYS_getppid}}, call_with<>), "refused");
  EXPECT_EQ(fate_under({}, call_with<>), "refused");
}

TEST(Seccomp, EveryConditionMustHold) {
  const Allow rule{SYS_getpid, {{.argument = 0, .value = 1}, {.argument = 5, .value = 6}}};
  EXPECT_EQ(fate_under({rule}, call_with<1, 0, 0, 0, 0, 6>), "allowed");
  EXPECT_EQ(fate_under({rule}, call_with<2, 0, 0, 0, 0, 6>), "refused");
  EXPECT_EQ(fate_under({rule}, call_with<1, 0, 0, 0, 6, 0>), "refused");
}

TEST(Seccomp, AMaskFreesTheBitsOutsideIt) {
  const Allow rule{SYS_getpid, {{.argument = 0, .value = 0b100, .mask = ~0b011U}}};
  EXPECT_EQ(fate_under({rule}, call_with<0b100>), "allowed");
  EXPECT_EQ(fate_under({rule}, call_with<0b111>), "allowed");
  EXPECT_EQ(fate_under({rule}, call_with<0b011>), "refused");
  EXPECT_EQ(fate_under({rule}, call_with<0b1100>), "refused");
}

TEST(Seccomp, ARefusedArgumentIsNotMistakenForALaterCall) {
  const Allow rule{SYS_getpid, {{.argument = 0, .value = 0}}};
  EXPECT_EQ(fate_under({rule, {SYS_getppid}}, call_with<SYS_getppid>), "refused");
  EXPECT_EQ(fate_under({rule, {SYS_getppid}}, [] { ::syscall(SYS_getppid); }), "allowed");
}

TEST(Seccomp, AnX32CallIsRefused) {
  constexpr long kX32Bit = 0x40000000;
  EXPECT_EQ(fate_under({{SYS_getpid}}, [] { ::syscall(kX32Bit | SYS_getpid); }), "refused");
}

TEST(Seccomp, AnI386CallIsRefusedAlthoughItsNumberIsListed) {
  constexpr long kI386Getpid = 20;
  const std::string fate = fate_under({{kI386Getpid}}, [] {
    long number = kI386Getpid;
    asm volatile("int $0x80" : "+a"(number) : : "memory", "r8", "r9", "r10", "r11");
  });
  if (fate == "crashed" || fate == "failed") GTEST_SKIP() << "this kernel has no i386 interface";
  EXPECT_EQ(fate, "refused");
}

TEST(Seccomp, AViolationCannotBeIgnored) {
  const auto previous = std::signal(SIGSYS, SIG_IGN);
  EXPECT_EQ(fate_under({}, call_with<>), "refused");
  std::signal(SIGSYS, previous);
}

TEST(Seccomp, ALaterFilterCannotAllowMore) {
  static const Filter kGenerous(std::vector<Allow>{{SYS_getpid}, {SYS_exit_group}});
  const Action install_and_call = [] {
    kGenerous.install();
    ::syscall(SYS_getpid);
  };
  EXPECT_EQ(fate_under({{SYS_seccomp}, {SYS_getpid}}, install_and_call), "allowed");
  EXPECT_EQ(fate_under({{SYS_seccomp}}, install_and_call), "refused");
}

// The errno with which a call fails under a filter for programs, or 0.
int error_under(const std::vector<Rule>& rules, long call, long argument = 0) {
  const auto attempt = [&] {
    drop_privileges();
    Filter(rules, SYS_getrandom).install();
    return ::syscall(call, argument, 0, 0, 0) < 0 ? errno : 0;
  };
  // A filter binds only the thread that installs it.
  return std::async(std::launch::async, attempt).get();
}

TEST(Seccomp, OfAProgramsRulesTheFirstThatHoldsApplies) {
  const std::vector<Rule> rules{{SYS_getpid, Rule::kAllowed, {{0, 1}}}, {SYS_getpid, EXDEV}};
  EXPECT_EQ(error_under(rules, SYS_getpid, 1), 0);
  EXPECT_EQ(error_under(rules, SYS_getpid, 2), EXDEV);
  EXPECT_EQ(error_under(rules, SYS_getppid), 0);
}

TEST(Seccomp, ACallThatIsNewerThanAProgramsRulesDoesNotExist) {
  EXPECT_EQ(error_under({}, SYS_getrandom), 0);
  EXPECT_EQ(error_under({}, SYS_pidfd_send_signal, -1), ENOSYS);
}

TEST(Seccomp, AFilterThatTheKernelRejectsIsAnError) {
  // No system call has a seventh argument.
  const Filter invalid(std::vector<Allow>{{SYS_getpid, {{.argument = 6, .value = 0}}}});
  EXPECT_THROW(invalid.install(), std::system_error);
}

}  // namespace
}  // namespace mantlet::jail
