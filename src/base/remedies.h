// What to do about a host that refuses something the jails need. The remedy is found where the
// system call fails, and travels in the error's text, so every front end gives the same one.

#pragma once

#include <string>
#include <string_view>

namespace mantlet::base {

enum class Need {
  Seccomp,
  // Forking with a pidfd, signalling through one, and closing descriptors by range.
  Processes,
  // Opening a path without following links.
  Paths,
  Namespaces,
  // Writing a user namespace's uid_map and gid_map.
  IdMaps,
  Mounts,
  // A /proc for the new pid namespace.
  OwnProc,
  Landlock,
  TemporaryFolder,
};

// As throw_errno, with the remedy if errno has one. It may ask the kernel about the host, which a
// jailed process cannot, but never does for EAGAIN or ENOMEM.
[[noreturn]] void throw_lacking(Need need, const std::string& operation);

// As `checked`, with the remedy.
template <typename Result>
Result required(Need need, Result result, const char* operation) {
  if (result < 0) throw_lacking(need, operation);
  return result;
}

// The same for a program that could not be executed.
[[noreturn]] void throw_unexecutable(const std::string& path);

// The two parts of an error's text. The remedy is a sentence, or empty.
struct Diagnosis {
  static Diagnosis of(std::string_view text);

  std::string cause;
  std::string remedy;
};

}  // namespace mantlet::base
