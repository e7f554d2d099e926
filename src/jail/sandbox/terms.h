// What the host, mantlet-warden and an entering interpreter agree on.
//
//   host:    the Limits, with {an Order as a file}
//   warden:  Built with {a pidfd of process 1} and Furnished with {the working folder, /tmp},
//            or Failed
//   host:    any number of Demands
//
// When the host's end is closed, the warden ends, and the kernel ends the sandbox with it.

#pragma once

#include <sys/types.h>

#include <array>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "jail/file_view.h"

namespace mantlet::jail {

inline constexpr const char* kSandboxFolder = "/sandbox";
inline constexpr const char* kTemporaryFolder = "/tmp";
// In multiples of its limit, what a sandbox may hold while it is saved: the variables, the pages
// that the writer copies by touching them, and the writer's table of the objects that it has seen.
inline constexpr std::uint64_t kMemoryWhileSaving = 3;
inline constexpr std::uint64_t kMaxSandboxFiles = 100'000;

struct SandboxLimits {
  Scratch scratch() const {
    Scratch scratch{.bytes = disk_bytes, .files = kMaxSandboxFiles};
    scratch.folders.emplace_back(kSandboxFolder);
    return scratch;
  }

  std::uint64_t memory_bytes = 1536 << 20;
  std::uint64_t cpus = 2;
  std::uint64_t disk_bytes = 1024 << 20;
  // Threads count too.
  std::uint64_t processes = 128;
};

struct Demand {
  enum class Kind : int {
    // Is answered with Interrupted.
    Interrupt,
    // Names the checkpoint, whose memory is counted apart, and which a Purge leaves alive. The one
    // before is killed, unless this names none.
    Spare,
    // Kills all the others, and is answered with Purged.
    Purge,
    // Between these two, a fork writes the variables, and the sandbox may hold more memory.
    BeginSaving,
    EndSaving,
  };

  Kind kind;
  // As the sandbox numbers them. Whatever it claims, that is one of its own.
  pid_t process = 0;
};

// The first byte of a packet from the warden.
enum class Word : char {
  Built = 'B',
  Furnished = 'U',
  // The reason follows.
  Failed = 'F',
  Interrupted = 'I',
  Purged = 'P',
  // It comes unasked, just before a purge.
  OverMemory = 'M',
};

// Both ends come from one build and run on one machine.
template <typename Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename Plain>
Plain from_bytes(std::string_view bytes) {
  if (bytes.size() != sizeof(Plain)) throw std::runtime_error("a packet has the wrong size");
  std::array<char, sizeof(Plain)> raw{};
  bytes.copy(raw.data(), raw.size());
  return std::bit_cast<Plain>(raw);
}

}  // namespace mantlet::jail
