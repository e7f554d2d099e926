// A hidden file is covered by a mount, which the kernel takes away when the host replaces the file,
// as an editor does to save it. One that did not exist was never covered. A program that stays must
// be ended in both cases.

#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/descriptor.h"
#include "jail/confinement.h"

namespace mantlet::jail {

// Safe to share between threads.
class CoverWatch {
 public:
  // The device and the inode, or nothing for a name that is free.
  using Identity = std::optional<std::pair<dev_t, ino_t>>;

  struct Exposure {
    std::string path;
    // It did not exist at first, so the program itself may have made it.
    bool is_new;
  };

  // Make it before the jail, so that no change falls between the two. Throws std::system_error.
  explicit CoverWatch(const std::vector<std::string>& hidden);

  // A hidden path that has been made, removed or redirected within the reach of `confinement`.
  std::optional<Exposure> exposure(const Confinement& confinement) const;

 private:
  struct Step {
    Identity identity;
    // Without it, a new file could be given the same inode.
    base::Descriptor pin;
  };
  struct Hidden {
    std::string path;
    Trail trail;
  };

  void remember(const std::string& name);

  std::vector<Hidden> hidden_;
  // Every folder, link and file on the way to them, once each.
  std::map<std::string, Step> steps_;
};

}  // namespace mantlet::jail
