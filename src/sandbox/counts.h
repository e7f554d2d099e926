#pragma once

#include <cstdint>
#include <string_view>

#include "document/document.h"

namespace mantlet::sandbox {

// A member of a stored record or manifest, which is a whole number that JSON holds exactly.
inline std::int64_t count_at(const document::Node& node, std::string_view key) {
  return node.at(key).integer(0, 1LL << 53);
}

}  // namespace mantlet::sandbox
