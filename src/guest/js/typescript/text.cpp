#include "guest/js/typescript/text.h"

#include <algorithm>
#include <bit>

#include "base/text.h"

namespace mantlet::guest {
namespace {

int leading_ones(char byte) {
  return std::countl_one(static_cast<unsigned char>(byte));
}

bool is_continuation(char byte) {
  return leading_ones(byte) == 1;
}

int utf16_units(char byte) {
  if (is_continuation(byte)) return 0;
  return leading_ones(byte) == 4 ? 2 : 1;
}

bool ends_map_line(std::string_view text, std::size_t offset) {
  if (text[offset] == '\r') return !text.substr(offset).starts_with("\r\n");
  return text[offset] == '\n';
}

}  // namespace

std::string_view character_at(std::string_view text, std::size_t offset) {
  const int length = std::max(leading_ones(text[offset]), 1);
  return text.substr(offset, static_cast<std::size_t>(length));
}

std::optional<std::size_t> find_invalid_utf8(std::string_view text) {
  for (std::size_t offset = 0; offset < text.size();) {
    const base::CodePoint point = base::first_code_point(text.substr(offset));
    if (!point.well_formed) return offset;
    offset += point.size;
  }
  return std::nullopt;
}

Position position_at(std::string_view text, std::size_t offset) {
  Position position{.line = 1, .column = 1};
  for (const char byte : text.substr(0, offset)) {
    if (byte == '\n') {
      position = {.line = position.line + 1, .column = 1};
    } else if (!is_continuation(byte)) {
      ++position.column;
    }
  }
  return position;
}

std::size_t offset_of(std::string_view text, Position position) {
  std::size_t offset = 0;
  for (int line = 1; line < position.line && offset < text.size(); ++offset) {
    if (text[offset] == '\n') ++line;
  }
  for (int column = 1; column < position.column; ++column) {
    if (offset == text.size() || text[offset] == '\n') break;
    offset += character_at(text, offset).size();
  }
  return offset;
}

MapPoint map_point_at(std::string_view text, std::size_t offset) {
  MapPoint point;
  for (std::size_t index = 0; index < std::min(offset, text.size()); ++index) {
    if (ends_map_line(text, index)) {
      point = {.line = point.line + 1, .column = 0};
    } else {
      point.column += utf16_units(text[index]);
    }
  }
  return point;
}

std::size_t offset_of(std::string_view text, MapPoint point) {
  std::size_t offset = 0;
  for (int line = 0; line < point.line && offset < text.size(); ++offset) {
    if (ends_map_line(text, offset)) ++line;
  }
  for (int column = 0; column < point.column;) {
    if (offset == text.size() || ends_map_line(text, offset)) break;
    column += utf16_units(text[offset]);
    offset += character_at(text, offset).size();
  }
  return offset;
}

}  // namespace mantlet::guest
