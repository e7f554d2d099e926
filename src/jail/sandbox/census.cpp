#include "jail/sandbox/census.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "base/descriptor.h"

namespace mantlet::jail {
namespace {

std::string read_report(const std::string& path) {
  const base::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 8192> buffer;
  const ssize_t size = file ? ::read(file.get(), buffer.data(), buffer.size()) : 0;
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

// A process chooses its own name, but the kernel escapes any line feed in it.
std::uint64_t number_in(const std::string& report, std::string_view name) {
  const std::size_t line = report.find('\n' + std::string(name) + ':');
  return line == std::string::npos ? 0
                                   : std::strtoull(&report[line + name.size() + 2], nullptr, 10);
}

std::string path_of(pid_t process, const char* report) {
  return "/proc/" + std::to_string(process) + '/' + report;
}

// Any thread that is alive can speak for the process.
std::uint64_t resident_bytes(pid_t process) {
  std::error_code gone;
  for (std::filesystem::directory_iterator thread(path_of(process, "task"), gone), end;
       thread != end; thread.increment(gone)) {
    const std::uint64_t bytes = bytes_in_report(thread->path() / "status", {"RssAnon", "RssShmem"});
    if (bytes > 0) return bytes;
  }
  return 0;
}

}  // namespace

std::uint64_t bytes_in_report(const std::string& path,
                              std::initializer_list<std::string_view> names) {
  const std::string report = '\n' + read_report(path);
  std::uint64_t kibibytes = 0;
  for (const std::string_view name : names) {
    kibibytes += number_in(report, name);
  }
  return kibibytes * 1024;
}

// A process whose first thread has ended passes for a zombie, and may still be at work.
bool has_ended(pid_t process) {
  const std::string status = read_report(path_of(process, "status"));
  return status.empty() || (status.contains("\nState:\tZ") && number_in(status, "Threads") <= 1);
}

std::vector<pid_t> other_processes(pid_t spared) {
  std::vector<pid_t> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto process =
        static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (process > 1 && process != spared && !has_ended(process)) found.push_back(process);
  }
  return found;
}

bool hold_more_than(const std::vector<pid_t>& processes, std::uint64_t limit) {
  std::uint64_t total = 0;
  for (const pid_t process : processes) {
    total += resident_bytes(process);
  }
  if (total <= limit) return false;

  // Shares cost a walk over every page, so they are asked for only now.
  total = 0;
  for (const pid_t process : processes) {
    const std::uint64_t share =
        bytes_in_report(path_of(process, "smaps_rollup"), {"Pss_Anon", "Pss_Shmem"});
    total += share > 0 ? share : resident_bytes(process);
  }
  return total > limit;
}

}  // namespace mantlet::jail
