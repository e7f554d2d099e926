#pragma once

#include "document/document.h"

namespace mantlet::lockfile {

// `{clean, highestRisk, changes}`, the riskiest change first. Throws document::Invalid.
Json diff(const document::Node& lockfile, const document::Node& inventory);

}  // namespace mantlet::lockfile
