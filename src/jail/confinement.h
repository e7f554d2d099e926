// What a jailed program may reach. It is only a description: jailer.cpp enforces it.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jail/paths.h"

namespace mantlet::jail {

// What a host can enforce.
enum class Tier {
  // Namespaces, seccomp and, if the kernel has it, Landlock.
  Namespaces,
  // Landlock and seccomp.
  Landlock,
};

enum class Access { Read, Write, Device };

// A file, or a folder with all that is beneath it. The innermost grant applies.
struct Grant {
  // A real path. If it has since gone, or come to lead through a link, it grants nothing.
  std::string path;
  Access access;
};

struct Confinement {
  // The system's programs and libraries, and the harmless devices.
  static Confinement of_system(Tier tier, bool has_network);

  // Grants what `path` leads to now. Of two grants of one path, the wider holds.
  void allow(const std::string& path, Access access);

  // Of a real path, leaving `hidden` aside.
  std::optional<Access> access_to(const std::string& path) const;

  // Whether a real path can be renamed or removed, unless it is made a mount point.
  bool can_replace(const std::string& path) const;

  // The device and inode of each grant, as the calling process sees it.
  std::vector<FileIdentity> identify_grants() const;

  // The rule that this tier cannot enforce, and the remedy.
  std::optional<std::string> unenforceable_rule() const;

  Tier tier = Tier::Namespaces;
  bool has_network = false;
  // Through one, such as Docker's, it may reach what no grant gives.
  bool has_unix_sockets = false;
  // Sorted, so that a folder comes before what it holds.
  std::vector<Grant> grants;
  // The symbolic links on the way to the grants.
  std::vector<std::string> links;
  // Absolute paths that can be neither read, changed nor replaced, whatever is granted.
  std::vector<std::string> hidden;
};

}  // namespace mantlet::jail
