// What an action has at each path, so that a condition on something else can be pointed out.

#pragma once

#include <optional>
#include <string>

#include "policy/path.h"

namespace mantlet::policy {

enum class Kind { Any, Text, Number, List, Mapping, Other };

Kind kind_of(const Json& value);

// Nothing if no action has this path.
std::optional<Kind> kind_at(const Path& path);

// The path that was most likely meant by one that no action has.
std::string nearest_path(const Path& path);

}  // namespace mantlet::policy
