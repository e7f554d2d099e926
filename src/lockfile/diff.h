#pragma once

#include <string>
#include <vector>

#include "document/document.h"

namespace mantlet::lockfile {

// `{clean, highestRisk, changes}`, the riskiest change first. Throws document::Invalid.
Json diff(const document::Node& lockfile, const document::Node& inventory);

// What a person has to read before accepting a change.
struct Edit {
  std::string server;
  // Empty for a member of the server itself.
  std::string tool;
  std::string member;
  // Each is null if there is none.
  Json before;
  Json after;
};

// Those of the servers and tools that the inventory has. Both must have passed `diff`.
std::vector<Edit> find_edits(const Json& lockfile, const Json& inventory);

}  // namespace mantlet::lockfile
