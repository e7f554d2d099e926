// A hidden file is covered by a mount, which the kernel takes away when the host replaces the file,
// as an editor does to save it. A program that stays must then be ended.

#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "jail/confinement.h"

namespace mantlet::jail {

class CoverWatch {
 public:
  // Make it before the jail. Throws std::system_error.
  explicit CoverWatch(const Confinement& confinement);

  // It becomes readable when a file may have been replaced. It is -1 if none is covered.
  int descriptor() const { return events_.get(); }
  // The path of one that has been.
  std::optional<std::string> uncovered() const;

 private:
  base::Descriptor events_;
  std::vector<std::pair<std::string, ino_t>> files_;
};

}  // namespace mantlet::jail
