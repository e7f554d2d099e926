// A supervisor's options, in either of Dvar's spellings. docs/commands.md describes each key.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "document/document.h"
#include "pattern/pattern.h"
#include "tools/reading.h"
#include "tools/roots.h"

namespace mantlet::tools {

using Names = std::vector<std::string>;

struct ArgumentRules {
  std::optional<std::size_t> max_count;
  // Empty to allow any.
  std::vector<pattern::Pattern> allowed;
  std::vector<pattern::Pattern> denied;
  bool checks_paths = true;
};

// One listed executable. What it does not state itself has been filled in from the global options.
struct Entry {
  // Those that are present must all match.
  std::optional<std::string> command;
  std::optional<std::string> real_path;
  std::optional<std::string> sha256;
  std::optional<std::string> package_name;
  std::optional<std::string> package_version;

  ArgumentRules arguments;
  // Absent to allow any.
  std::optional<Names> allowed_variables;
  Names denied_variables;
  Paths working_roots;
  Paths argument_roots;
  bool has_network = false;
  jail::Bounds bounds{kDefaultTimeout, kDefaultOutputBytes, kDefaultOutputBytes};
  // The most that a request may ask for.
  base::Milliseconds max_time = kDefaultTimeout;
};

struct Rules {
  // Throws document::Invalid.
  static Rules read(const document::Node& options, const std::string& directory);

  // Checks need real paths. Resolving them once also keeps a command from moving a root later, by
  // replacing a link on the way to it.
  void resolve_roots();

  std::string directory;
  std::string search_path;
  bool requires_absolute_command = true;
  bool asks_for_shell = false;
  bool inherits_environment = false;
  Paths read_roots;
  Paths denied_roots;
  std::vector<Entry> entries;
};

}  // namespace mantlet::tools
