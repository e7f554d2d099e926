// Finds the damage that SQLite would overlook or make worse: it takes an emptied file for a new
// database and deletes its log, and it copies the log into a file that has been cut short.

#pragma once

#include <sys/stat.h>

#include <mutex>
#include <optional>
#include <string>

struct sqlite3;

namespace mantlet::store {

// Reads every page, unless there are too many to do so in a moment. Throws Unavailable.
void refuse_if_damaged(const std::string& path);

// What the connections to one file have found. INVARIANT: once one has, none writes to it again.
class Damage {
 public:
  // The first cause stands.
  void note(std::string cause);
  std::optional<std::string> cause() const;

 private:
  mutable std::mutex mutex_;
  std::optional<std::string> cause_;
};

// Before SQLite opens it.
std::optional<std::string> find_orphaned_log(const std::string& path);

// Watches the file of one connection.
class FileWatch {
 public:
  explicit FileWatch(sqlite3* database);

  // The cause, if there is damage. While the file stays as it was, this is one system call.
  std::optional<std::string> look();

  // Whether the file lacked pages at the last look, which its log may yet have.
  bool is_short() const { return is_short_; }

 private:
  sqlite3* database_;
  std::string path_;
  std::optional<struct stat> seen_;
  bool is_short_ = false;
};

}  // namespace mantlet::store
