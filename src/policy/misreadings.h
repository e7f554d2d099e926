// Texts in a condition that do not mean what their author likely thinks.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/clause.h"

namespace mantlet::policy {

// One text of an operand, and where it stands.
struct Usage {
  const Path& path;
  Operator op;
  std::string_view text;
  // Another operator on the path reads its value as a file's path or a host.
  bool is_parsed;
  // Its rule denies or holds a call, so matching too little lets one through.
  bool restricts;
};

// What it does mean, and what to write, if it is likely a mistake.
std::optional<std::string> misreading_of(const Usage& usage);

}  // namespace mantlet::policy
