#pragma once

#include <string>

#include "base/descriptor.h"

namespace mantlet::jail {

// Holds the place that `path` names, relative to the working folder, without following any link. A
// link at its end is held itself. Returns no descriptor if there is no such place.
base::Descriptor open_without_links(const std::string& path);

// S_IFDIR, S_IFLNK and so on.
unsigned type_of(const base::Descriptor& place);

}  // namespace mantlet::jail
