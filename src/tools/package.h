#pragma once

#include <string>

#include "mantlet/json.h"

namespace mantlet::tools {

// What the nearest package.json and package-lock.json above a file say about it: whichever of
// packageJsonPath, packageName, packageVersion, packageLockPath and packageIntegrity are known.
Json package_of(const std::string& real_path);

}  // namespace mantlet::tools
