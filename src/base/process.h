#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace mantlet::base {

// The descriptor on which a spawned program finds the socket that it was given.
inline constexpr int kInheritedSocket = 3;

// A program that this process started. Dropping it kills and reaps it.
class Child {
 public:
  // Starts `path` in a session of its own, with default signal handling and no variables but
  // those of `environment`, each NAME=VALUE.
  Child(const std::string& path, int socket, std::vector<std::string> arguments = {},
        const std::vector<std::string>& environment = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

 private:
  pid_t pid_ = 0;
};

// A handle on some other process, immune to the reuse of process ids. Dropping it kills that
// process.
class ProcessHandle {
 public:
  explicit ProcessHandle(Descriptor pidfd) : pidfd_(std::move(pidfd)) {}
  ProcessHandle(ProcessHandle&&) noexcept = default;
  ~ProcessHandle();

 private:
  Descriptor pidfd_;
};

// As `execve` takes them. They point into `texts`.
std::vector<char*> pointers_to(const std::vector<std::string>& texts);

// Forks. The parent gets a pidfd for the child, and the child gets nothing.
std::optional<Descriptor> fork_with_pidfd();

// The clone(2) flags that fork_with_pidfd passes, for a seccomp filter to allow.
extern const unsigned kForkFlags;

// Closes every descriptor but one.
void close_all_except(int kept);
void close_all_above(int last_kept);

}  // namespace mantlet::base
