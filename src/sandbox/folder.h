// A sandbox's working folder, from outside. The guest controls all that is in it and may be at
// work, so every path is resolved by the kernel, beneath the folder and through no link.

#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"

namespace mantlet::sandbox {

inline constexpr std::size_t kMaxPathBytes = 1024;

// Without empty steps and `.`. Throws std::invalid_argument for a path that could leave the folder.
std::string clean_path(std::string_view path);

struct Entry {
  static Entry of(const struct stat& status);
  bool operator==(const Entry&) const = default;

  bool is_file() const { return S_ISREG(mode); }

  // With its type, which is a file, a folder or a link.
  std::uint32_t mode = 0;
  std::uint64_t size = 0;
  std::int64_t modified_at_ns = 0;
  // These two tell whether it has been touched.
  std::int64_t changed_at_ns = 0;
  std::uint64_t inode = 0;
  std::string link_target;
};

struct Listing {
  // A folder comes before what it holds.
  std::map<std::string, Entry> entries;
  // Those that cannot be read, or whose paths are too long.
  std::vector<std::string> skipped;
};

// Safe to share between threads. Its functions take clean paths, and throw Error.
class Folder {
 public:
  // A file that takes its name only when it is whole.
  class Draft {
   public:
    Draft(Draft&&) = default;
    ~Draft();

    void write(std::string_view bytes) const;
    void copy_from(const Draft& other) const;
    void set_attributes(const Entry& entry) const;
    void commit();

   private:
    friend class Folder;
    Draft(const Folder& folder, std::string path);

    std::string path_;
    base::Descriptor parent_;
    std::string own_name_;
    base::Descriptor file_;
  };

  // What is made in it belongs to its owner.
  explicit Folder(const base::Descriptor& root);

  // It returns only once a further change would show in a new listing.
  Listing list() const;

  base::Descriptor open_file(const std::string& path) const;
  Draft draft(const std::string& path) const { return {*this, path}; }
  void make_folder(const std::string& path, std::uint32_t mode) const;
  void make_link(const std::string& path, const std::string& target) const;
  // A file, a link or an empty folder.
  void remove(const std::string& path) const;

 private:
  base::Descriptor open(const std::string& path, int flags) const;
  base::Descriptor make_parents(const std::string& path) const;
  void hand_over(int parent, const std::string& name) const;
  std::vector<std::string> list_one(const std::string& path, Listing& listing,
                                    std::size_t& steps_left) const;

  base::Descriptor root_;
  dev_t device_ = 0;
  uid_t user_ = 0;
  gid_t group_ = 0;
};

}  // namespace mantlet::sandbox
