#pragma once

#include <algorithm>
#include <cctype>
#include <string>

namespace mantlet::mcp {

// What a client sees before the names of a server's tools. Models' APIs take only letters, digits,
// `_` and `-` in a name.
inline std::string prefix_of(std::string server_id) {
  const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; };
  std::ranges::replace_if(server_id, is_odd, '_');
  return server_id + "__";
}

}  // namespace mantlet::mcp
