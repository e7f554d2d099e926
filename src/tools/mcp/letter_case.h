// Go's JSON decoder matches keys whatever their case. To a server written in it, `PATH` is the
// `path` that a policy's rule looked for and did not find.

#pragma once

#include <optional>
#include <string>

#include "mantlet/json.h"

namespace mantlet::tools {

struct MiscasedKey {
  std::string key;
  std::string property;
};

// A key, at any depth of `value`, that is no property of its schema but differs from one by case.
std::optional<MiscasedKey> find_miscased_key(const Json& schema, const Json& value);
// The same, or else the second of two keys that are no properties and differ only by case.
std::optional<MiscasedKey> find_ambiguous_key(const Json& schema, const Json& value);

}  // namespace mantlet::tools
