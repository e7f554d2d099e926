// A `when`: conditions on the values at paths of an action, all of which must hold.

#pragma once

#include <optional>
#include <string_view>

#include "mantlet/json.h"

namespace mantlet::policy {

enum class Truth { False, Undecidable, True };

// A copy of the value at a dotted path, as a rule sees it.
std::optional<Json> value_at(const Json& action, std::string_view path);

// The text at a dotted path, or "" if there is none.
std::string_view text_at(const Json& action, std::string_view path);

class Conditions {
 public:
  Truth test(const Json& action) const;
};

}  // namespace mantlet::policy
