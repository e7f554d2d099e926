#include "base/process.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <system_error>

namespace mantlet::base {
namespace {

// Waits for the next packet, or for the peer to go.
std::string await_text(const Descriptor& socket) {
  pollfd readable{.fd = socket.get(), .events = POLLIN};
  ::poll(&readable, 1, 10'000);
  return receive_packet(socket.get()).value().text;
}

TEST(Child, GetsItsSocketAndNoEnvironmentAndEndsWithItsOwner) {
  const std::string script = testing::TempDir() + "mantlet-child-" + std::to_string(::getpid());
  std::ofstream(script) << "#!/bin/sh\nprintf \"secret=$MANTLET_SECRET\" >&3\nread line <&3\n";
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  ::setenv("MANTLET_SECRET", "leaked", 1);

  auto [ours, theirs] = socket_pair(SOCK_SEQPACKET);
  {
    const Child child(script, theirs.get());
    theirs = Descriptor();
    EXPECT_EQ(await_text(ours), "secret=");
  }
  EXPECT_EQ(await_text(ours), "");
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1) << "the child was not reaped";
  std::filesystem::remove(script);
}

TEST(Child, AMissingProgramIsNamedInTheError) {
  const auto [ours, theirs] = socket_pair(SOCK_SEQPACKET);
  try {
    const Child child("/nonexistent/worker", theirs.get());
    FAIL();
  } catch (const std::system_error& error) {
    EXPECT_EQ(error.code(), std::errc::no_such_file_or_directory);
    EXPECT_TRUE(std::string_view(error.what()).contains("/nonexistent/worker"));
  }
}

TEST(ProcessHandle, KillsItsProcessWhenDropped) {
  std::optional<Descriptor> pidfd = fork_with_pidfd();
  if (!pidfd) {
    ::sleep(10);
    ::_exit(0);
  }
  {
    const ProcessHandle handle(std::move(*pidfd));
  }
  int status = 0;
  ASSERT_GT(::wait(&status), 0);
  EXPECT_TRUE(testing::KilledBySignal(SIGKILL)(status));
}

[[noreturn]] void keep_one_of_several_descriptors() {
  const auto [lower, kept] = socket_pair(SOCK_STREAM);
  const int higher = ::fcntl(kept.get(), F_DUPFD, 500);
  close_all_except(kept.get());
  const auto is_open = [](int number) { return ::fcntl(number, F_GETFD) >= 0; };
  const bool others_are_open = is_open(STDIN_FILENO) || is_open(lower.get()) || is_open(higher);
  ::_exit(is_open(kept.get()) && !others_are_open ? 0 : 1);
}

TEST(ProcessDeathTest, ClosingAllSparesOnlyTheOneKept) {
  EXPECT_EXIT(keep_one_of_several_descriptors(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace mantlet::base
