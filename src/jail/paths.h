#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mantlet::jail {

// Whether `path` is `root` or lies beneath it. Both are real paths.
bool is_within(std::string_view path, std::string_view root);

// How the kernel gets from a name to a file. Whoever can replace a step can redirect the name.
struct Trail {
  // The real path. What does not exist is resolved as text.
  std::string target;
  bool exists = true;
  // The real path of every folder, link and file on the way, and of the links alone.
  std::vector<std::string> steps;
  std::vector<std::string> links;
};

Trail follow(const std::string& absolute_path);

// Differs after any change to a file, since no unprivileged process can set a ctime.
struct FileIdentity {
  static FileIdentity of(const struct stat& status);
  bool operator==(const FileIdentity&) const = default;

  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t changed_at_ns = 0;
};

}  // namespace mantlet::jail
