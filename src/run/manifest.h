#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace mantlet::run {

// The names of one kind of host function. Adding a forbidden name throws std::invalid_argument.
class Manifest {
 public:
  // A namespace may have no functions.
  void add_namespace(std::string_view name);
  void add_function(std::string_view group, std::string_view name);
  // Takes `namespace.name`.
  void add_path(std::string_view path);
  // Any name in it counts as a function, since only a call finds out which there are.
  void add_open_namespace(std::string_view name);

  bool has_function(std::string_view path) const;
  bool has_namespace(std::string_view name) const { return groups_.contains(name); }
  bool empty() const { return groups_.empty(); }

  std::vector<std::string> namespaces() const;
  // Ordered by namespace, and then by name.
  std::vector<std::string> paths() const;

  // A namespace cannot have functions of both kinds.
  void check_disjoint_from(const Manifest& other) const;

 private:
  std::map<std::string, std::set<std::string, std::less<>>, std::less<>> groups_;
  std::set<std::string, std::less<>> open_;
};

// Of ASCII letters, digits, _ and $, with no digit first.
bool is_identifier(std::string_view name);
// Whether programs need this global, or this member of a namespace, for something else.
bool is_reserved_name(std::string_view name);

}  // namespace mantlet::run
