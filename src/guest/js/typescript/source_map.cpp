#include "guest/js/typescript/source_map.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string_view>
#include <utility>

#include "guest/js/typescript/text.h"

namespace mantlet::guest {
namespace {

struct Segment {
  MapPoint generated;
  MapPoint original;
};

// Consumes one base64 VLQ: five bits a digit, least significant first, with the sign in bit 0.
int take_number(std::string_view& text) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  constexpr std::uint32_t kMoreFollows = 32;

  std::uint32_t bits = 0;
  for (int shift = 0; shift < 32 && !text.empty(); shift += 5) {
    const auto digit = static_cast<std::uint32_t>(kDigits.find(text.front()));
    text.remove_prefix(1);
    bits |= (digit % kMoreFollows) << shift;
    if (digit < kMoreFollows) break;
  }
  const auto magnitude = static_cast<int>(bits >> 1);
  return (bits & 1) != 0 ? -magnitude : magnitude;
}

// The last segment at or before `target`. In a line's indentation, the first one on that line.
std::optional<Segment> find_segment(std::string_view mappings, MapPoint target) {
  std::optional<Segment> found;
  Segment current;
  for (const auto line : std::views::split(mappings, ';')) {
    for (const auto encoded : std::views::split(line, ',')) {
      std::string_view fields(encoded);
      current.generated.column += take_number(fields);
      if (fields.empty()) continue;  // Code that comes from no source.
      take_number(fields);           // The index of the only source.
      current.original.line += take_number(fields);
      current.original.column += take_number(fields);

      const bool found_on_line = found && found->generated.line == target.line;
      if (found_on_line && current.generated.column > target.column) return found;
      found = current;
    }
    if (current.generated.line == target.line) break;
    current.generated = {.line = current.generated.line + 1, .column = 0};
  }
  return found;
}

std::size_t common_prefix_size(std::string_view left, std::string_view right) {
  return static_cast<std::size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
}

}  // namespace

SourceMap::SourceMap(std::string source, std::string generated, std::string mappings)
    : source_(std::move(source)),
      generated_(std::move(generated)),
      mappings_(std::move(mappings)) {}

Position SourceMap::original(Position generated) const {
  if (mappings_.empty()) return generated;

  const std::size_t target = offset_of(generated_, generated);
  const auto segment = find_segment(mappings_, map_point_at(generated_, target));
  if (!segment) return {.line = 1, .column = 1};

  // Segments mark only some tokens, so follow the two texts onwards for as long as they agree.
  const std::size_t from = std::min(offset_of(generated_, segment->generated), target);
  const std::size_t origin = offset_of(source_, segment->original);
  const auto passed = std::string_view(generated_).substr(from, target - from);
  const std::size_t agreed = common_prefix_size(passed, std::string_view(source_).substr(origin));
  return position_at(source_, origin + agreed);
}

}  // namespace mantlet::guest
