#include "run/console.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <stdexcept>

#include "base/text.h"

namespace mantlet::run {
namespace {

// How the later lines of a printed object or table begin.
constexpr auto kContinuations = std::to_array<std::string_view>({"  ", "}", "]", "│", "├", "└"});

}  // namespace

void Console::print(wire::Print line) {
  bytes_ += wire::console_cost(line.text);
  if (bytes_ > max_bytes_) throw std::invalid_argument("console output passes its limit");
  if (!base::is_utf8(line.text)) throw std::invalid_argument("console output is not UTF-8");
  show({line.level, std::move(line.text)});
}

void Console::report_truncation() {
  if (bytes_ > max_bytes_) throw std::invalid_argument("the console is already full");
  bytes_ = max_bytes_ + 1;
  show({wire::Level::Warn, "[console output truncated: it passed maxConsoleOutputBytes (" +
                               std::to_string(max_bytes_) + ")]"});
}

void Console::show(ConsoleLine line) {
  if (++lines_ <= lines_shown_) return;
  lines_shown_ = lines_;
  outlet_.emit(std::move(line));
}

std::string printable(std::string_view text) {
  std::string out;
  bool is_first = true;
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line(part);
    const auto begins = [line](std::string_view start) { return line.starts_with(start); };
    if (!std::exchange(is_first, false)) {
      out += std::ranges::any_of(kContinuations, begins) ? "\n" : base::escape_controls("\n");
    }
    out += base::escape_controls(line);
  }
  return out;
}

}  // namespace mantlet::run
