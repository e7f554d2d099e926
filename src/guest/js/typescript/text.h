// QuickJS and SWC count lines and columns differently. These functions convert each way of counting
// to and from byte offsets in UTF-8 text. A place past the end of its line or text is clamped.

#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "guest/js/typescript/position.h"

namespace mantlet::guest {

// A place as SWC's source maps give it: both count from 0, columns count UTF-16 units, and a lone
// \r also ends a line.
struct MapPoint {
  int line = 0;
  int column = 0;

  bool operator==(const MapPoint&) const = default;
};

// The offset of the first character that is malformed, overlong or a surrogate.
std::optional<std::size_t> find_invalid_utf8(std::string_view text);

// The bytes of the character that starts at `offset`, which must be inside the text.
std::string_view character_at(std::string_view text, std::size_t offset);

Position position_at(std::string_view text, std::size_t offset);
std::size_t offset_of(std::string_view text, Position position);

MapPoint map_point_at(std::string_view text, std::size_t offset);
std::size_t offset_of(std::string_view text, MapPoint point);

}  // namespace mantlet::guest
