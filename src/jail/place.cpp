#include "jail/place.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "base/remedies.h"

namespace mantlet::jail {

base::Descriptor open_without_links(const std::string& path) {
  open_how how{.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  const long opened = ::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how);
  if (opened < 0 && errno != ENOENT && errno != ENOTDIR && errno != ELOOP) {
    base::throw_lacking(base::Need::Paths, "opening " + path);
  }
  return base::Descriptor(static_cast<int>(opened));
}

unsigned type_of(const base::Descriptor& place) {
  struct stat status{};
  base::checked(::fstat(place.get(), &status), "examining a file");
  return status.st_mode & S_IFMT;
}

}  // namespace mantlet::jail
