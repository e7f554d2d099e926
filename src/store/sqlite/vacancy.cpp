// In write-ahead mode, each connection keeps a read lock on the database and on its `-shm` file.

#include "store/sqlite/vacancy.h"

#include <fcntl.h>

#include <cerrno>
#include <filesystem>
#include <format>
#include <system_error>

#include "store/store.h"

namespace mantlet::store {
namespace {

base::Descriptor lock_whole(const std::string& path, const std::string& remedy) {
  base::Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!file && errno == ENOENT) return file;
  if (!file) {
    throw Unavailable("Cannot open " + path + ": " + std::generic_category().message(errno) + ".");
  }
  struct flock lock{.l_type = F_WRLCK};
  if (::fcntl(file.get(), F_OFD_SETLK, &lock) == 0) return file;
  ::fcntl(file.get(), F_OFD_GETLK, &lock);
  const std::string user = lock.l_pid > 0 ? std::format("Process {}", lock.l_pid) : "A process";
  throw Unavailable(std::format("{} is using {}. {}", user, path, remedy));
}

}  // namespace

// The second lock finds those who still use a database that has been deleted.
Vacancy::Vacancy(const std::string& path, const std::string& remedy)
    : database_(lock_whole(path, remedy)),
      log_index_(lock_whole(std::filesystem::weakly_canonical(path).string() + "-shm", remedy)) {}

}  // namespace mantlet::store
