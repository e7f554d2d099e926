#include "store/sqlite/holds.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace mantlet::store {
namespace {

// The lock belongs to the open file, so a forked child that closes its copy does not lift it.
struct FileHold final : Hold {
  explicit FileHold(base::Descriptor locked) : file(std::move(locked)) {}

  base::Descriptor file;
};

[[noreturn]] void fail(const std::string& path) {
  const std::string cause = std::generic_category().message(errno);
  throw Unavailable("Cannot lock " + path + ": " + cause + ".");
}

struct flock lock_on(std::int64_t token) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = token, .l_len = 1};
}

}  // namespace

Holds::Holds(const std::string& location) {
  if (location != kInMemory) {
    std::error_code unresolved;
    const std::string real = std::filesystem::weakly_canonical(location, unresolved);
    path_ = (unresolved ? location : real) + ".leases";
    return;
  }
  nameless_file_ = base::Descriptor(::memfd_create("mantlet-leases", MFD_CLOEXEC));
  path_ = "/proc/self/fd/" + std::to_string(nameless_file_.get());
}

base::Descriptor Holds::open() const {
  base::Descriptor file(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file) fail(path_);
  return file;
}

std::unique_ptr<Hold> Holds::hold(std::int64_t token) const {
  base::Descriptor file = open();
  struct flock lock = lock_on(token);
  if (::fcntl(file.get(), F_OFD_SETLK, &lock) != 0) fail(path_);
  return std::make_unique<FileHold>(std::move(file));
}

bool Holds::is_held(std::int64_t token) const {
  const base::Descriptor file = open();
  struct flock lock = lock_on(token);
  if (::fcntl(file.get(), F_OFD_GETLK, &lock) != 0) fail(path_);
  return lock.l_type != F_UNLCK;
}

}  // namespace mantlet::store
