// `pathWithin` and `glob`. Both work on the text of a POSIX path and never look at a disk.

#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "pattern/pattern.h"
#include "policy/truth.h"

namespace mantlet::policy {

class FolderSet {
 public:
  // Throws std::invalid_argument.
  void add(std::string_view folder);

  Truth contains(std::string_view path) const;

 private:
  // Each has a slash after every segment, so that no name is taken for the start of another.
  std::set<std::string, std::less<>> folders_;
  std::size_t longest_ = 0;
};

class GlobSet {
 public:
  // Throws std::invalid_argument.
  void add(std::string_view glob);

  Truth matches(std::string_view path, pattern::Budget& budget) const;

 private:
  struct Glob {
    // The number of `..` that it starts with, which no wildcard stands for.
    std::size_t climbs;
    pattern::Pattern rest;
  };

  std::vector<Glob> globs_;
};

}  // namespace mantlet::policy
