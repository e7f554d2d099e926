#include "store/sqlite/damage.h"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <format>
#include <span>

#include "store/sqlite/connection.h"
#include "store/store.h"

namespace mantlet::store {
namespace {

// https://www.sqlite.org/fileformat.html#the_database_header
class Header {
 public:
  // Through SQLite's own descriptor, since closing another would drop this process's locks.
  explicit Header(sqlite3* database) {
    sqlite3_file* file = nullptr;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
    file->pMethods->xRead(file, bytes_.data(), static_cast<int>(bytes_.size()), 0);
  }

  bool is_sqlite() const { return std::ranges::equal(std::span(bytes_).first(16), kMagic); }

  std::int64_t file_size() const {
    const std::int64_t page_size = number(16, 2) == 1 ? 65536 : number(16, 2);
    return page_size * number(28, 4);
  }

 private:
  static constexpr std::string_view kMagic{"SQLite format 3\0", 16};

  std::int64_t number(std::size_t offset, std::size_t size) const {
    std::int64_t value = 0;
    for (const char byte : std::span(bytes_).subspan(offset, size)) {
      value = value << 8 | static_cast<unsigned char>(byte);
    }
    return value;
  }

  std::array<char, 32> bytes_{};
};

std::int64_t size_of(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? status.st_size : 0;
}

bool is_unchanged(const struct stat& before, const struct stat& now) {
  return before.st_size == now.st_size && before.st_mtim.tv_sec == now.st_mtim.tv_sec &&
         before.st_mtim.tv_nsec == now.st_mtim.tv_nsec;
}

}  // namespace

void refuse_if_damaged(const std::string& path) {
  if (path != kInMemory && size_of(path) > 0)
    Connection(std::filesystem::absolute(path)).check_pages_if_few();
}

void Damage::note(std::string cause) {
  const std::lock_guard lock(mutex_);
  if (!cause_) cause_ = std::move(cause);
}

std::optional<std::string> Damage::cause() const {
  const std::lock_guard lock(mutex_);
  return cause_;
}

// A database has its first page before it has a log.
std::optional<std::string> find_orphaned_log(const std::string& path) {
  std::error_code ignored;
  const std::string log = std::filesystem::weakly_canonical(path, ignored).string() + "-wal";
  if (size_of(log) == 0 || size_of(path) > 0) return std::nullopt;
  return "the file is missing or empty, though its log " + log + " is not";
}

FileWatch::FileWatch(sqlite3* database)
    : database_(database), path_(sqlite3_db_filename(database, "main")) {}

std::optional<std::string> FileWatch::look() {
  struct stat status{};
  if (::stat(path_.c_str(), &status) != 0 || (seen_ && seen_->st_ino != status.st_ino)) {
    return "the file was deleted or replaced while it was in use";
  }
  if (seen_ && is_unchanged(*seen_, status)) return std::nullopt;
  const bool has_shrunk = seen_ && status.st_size < seen_->st_size;
  seen_ = status;
  if (status.st_size == 0) {
    if (has_shrunk) return "the file was emptied while it was in use";
    return std::nullopt;
  }

  const Header header(database_);
  if (!header.is_sqlite()) return "it is not an SQLite database, or its header was overwritten";
  // A checkpoint writes the header, then the other pages, and only then lets go of the log. So
  // these three are read in that order.
  const bool has_log = size_of(path_ + "-wal") > 0 || size_of(path_ + "-journal") > 0;
  const std::int64_t size = size_of(path_);
  is_short_ = size < header.file_size();
  if (!is_short_ || (has_log && !has_shrunk)) return std::nullopt;
  return std::format("the file was cut short, to {} of its {} bytes", size, header.file_size());
}

}  // namespace mantlet::store
