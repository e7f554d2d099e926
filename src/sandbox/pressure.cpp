#include "sandbox/pressure.h"

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include "jail/sandbox/census.h"

namespace mantlet::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLeastShareFree = 10;

bool is_machine_short() {
  const auto bytes = [](std::string_view name) {
    return jail::bytes_in_report("/proc/meminfo", {name});
  };
  return bytes("MemAvailable") < bytes("MemTotal") / kLeastShareFree;
}

// 0 if the file is absent, or says `max`.
std::uint64_t number_in(const fs::path& path) {
  std::uint64_t number = 0;
  std::ifstream(path) >> number;
  return number;
}

// The kernel gives these up when memory is needed.
std::uint64_t cached_bytes(const fs::path& group) {
  std::ifstream statistics(group / "memory.stat");
  std::uint64_t total = 0;
  std::string name;
  for (std::uint64_t bytes = 0; statistics >> name >> bytes;) {
    if (name == "active_file" || name == "inactive_file") total += bytes;
  }
  return total;
}

bool is_group_short(const fs::path& group) {
  const std::uint64_t limit = number_in(group / "memory.max");
  if (limit == 0) return false;
  return number_in(group / "memory.current") + limit / kLeastShareFree >
         limit + cached_bytes(group);
}

fs::path own_group() {
  constexpr std::string_view kVersion2 = "0::/";
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with(kVersion2)) return line.substr(kVersion2.size());
  }
  return {};
}

}  // namespace

bool is_short_of_memory() {
  fs::path group = "/sys/fs/cgroup";
  if (is_machine_short() || is_group_short(group)) return true;
  for (const fs::path& step : own_group()) {
    group /= step;
    if (is_group_short(group)) return true;
  }
  return false;
}

}  // namespace mantlet::sandbox
