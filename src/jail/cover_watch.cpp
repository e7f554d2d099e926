#include "jail/cover_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>

namespace mantlet::jail {

CoverWatch::CoverWatch(const Confinement& confinement) {
  // Landlock grants files one by one, so a new one is not granted.
  if (confinement.tier != Tier::Namespaces) return;
  for (const std::string& hidden : confinement.hidden) {
    const std::string path = follow(hidden).target;
    struct stat status{};
    if (!confinement.access_to(path) || ::stat(path.c_str(), &status) != 0) continue;
    if (!events_) {
      events_ = base::Descriptor(base::checked(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK),
                                               "watching the hidden files with inotify"));
    }
    // Losing its name changes a file's count of links.
    const std::uint32_t changes = S_ISDIR(status.st_mode) ? IN_DELETE_SELF : IN_ATTRIB;
    ::inotify_add_watch(events_.get(), path.c_str(), changes | IN_MOVE_SELF);
    files_.emplace_back(path, status.st_ino);
  }
}

std::optional<std::string> CoverWatch::uncovered() const {
  std::array<char, 4096> ignored;
  while (::read(events_.get(), ignored.data(), ignored.size()) > 0)
    continue;
  for (const auto& [path, inode] : files_) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 || status.st_ino != inode) return path;
  }
  return std::nullopt;
}

}  // namespace mantlet::jail
