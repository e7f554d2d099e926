#include "guest/js/typescript/error_position.h"

#include <map>
#include <string>

#include "guest/js/typescript/text.h"

namespace mantlet::guest {
namespace {

// A tab takes four cells, an emoji two and a combining mark none. Rather than keep a copy of SWC's
// Unicode tables, see where it reports an error that follows the character.
int measure_cells(std::string_view character) {
  constexpr int kCommentCells = 4;
  const std::string probe = "/*" + std::string(character) + "*/)";
  const SwcResult result = run_swc(probe, Goal::Script, SwcMode::StripOnly);
  const auto* error = std::get_if<SwcError>(&result);
  return error != nullptr && error->at ? error->at->cell - kCommentCells : 1;
}

class CellWidths {
 public:
  int of(std::string_view character) {
    if (character >= " " && character <= "~") return 1;
    const auto [entry, is_new] = measured_.try_emplace(character);
    if (is_new) entry->second = measure_cells(character);
    return entry->second;
  }

 private:
  std::map<std::string_view, int> measured_;
};

}  // namespace

Position error_position(std::string_view source, ScreenPoint point) {
  CellWidths widths;
  std::size_t offset = offset_of(source, MapPoint{.line = point.line, .column = 0});
  for (int cell = 0; cell < point.cell && offset < source.size();) {
    const std::string_view character = character_at(source, offset);
    if (character == "\n" || character == "\r") break;
    cell += widths.of(character);
    offset += character.size();
  }
  return position_at(source, offset);
}

}  // namespace mantlet::guest
