#include "run/error_report.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <ranges>
#include <vector>

#include "base/text.h"
#include "run/console.h"

namespace mantlet::run {
namespace {

// A longer line is shown only around the place.
constexpr std::size_t kMaxColumns = 100;

struct Place {
  std::size_t line = 0;
  std::size_t column = 0;
};

// Puts the file's name in place of the runtime's name for it, and returns the frame's place.
std::optional<Place> relabel(std::string& frame, std::string_view file) {
  for (const std::string_view label : {"run.js:", "<entry>:"}) {
    const std::size_t at = frame.rfind(label);
    if (at == std::string::npos) continue;
    Place place;
    const char* end = frame.data() + frame.size();
    const char* colon = std::from_chars(&frame[at + label.size()], end, place.line).ptr;
    if (colon != end) std::from_chars(colon + 1, end, place.column);
    frame.replace(at, label.size() - 1, file);
    return place;
  }
  return std::nullopt;
}

std::string_view line_of(std::string_view source, std::size_t number) {
  for (; number > 1; --number) {
    const std::size_t end = source.find_first_of("\r\n");
    if (end == std::string_view::npos) return {};
    source.remove_prefix(end + (source.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  return source.substr(0, source.find_first_of("\r\n"));
}

std::string excerpt(std::string_view line, Place place) {
  const std::size_t first = place.column > kMaxColumns ? place.column - kMaxColumns / 2 : 1;
  std::string shown = first > 1 ? "..." : "";
  std::string indent(shown.size(), ' ');
  for (std::size_t column = 1; !line.empty() && column < first + kMaxColumns; ++column) {
    const std::string_view character = line.substr(0, base::first_code_point(line).size);
    line.remove_prefix(character.size());
    if (column < first) continue;
    const std::string escaped = base::escape_controls(character);
    shown += escaped;
    if (column >= place.column) continue;
    indent.append(escaped == character ? 1 : escaped.size(), character == "\t" ? '\t' : ' ');
  }
  if (!line.empty()) shown += "...";

  const std::string number = std::to_string(place.line);
  return "\n  " + number + " | " + shown + "\n  " + std::string(number.size(), ' ') + " | " +
         indent + "^\n";
}

}  // namespace

std::string error_report(const Error& error, std::string_view file, std::string_view source) {
  std::string frames;
  std::optional<Place> fault;
  for (const auto line : std::views::split(error.frames, '\n')) {
    std::string frame(line.begin(), line.end());
    const std::optional<Place> place = relabel(frame, file);
    if (!fault) fault = place;
    frames += frame + '\n';
  }
  const std::string heading = printable(error.name + ": " + error.message) + '\n';
  // A stored run's source is not at hand.
  return heading + (fault && !source.empty() ? excerpt(line_of(source, fault->line), *fault) : "") +
         frames;
}

}  // namespace mantlet::run
