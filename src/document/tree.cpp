#include "document/tree.h"

#include <algorithm>

#include "base/text.h"

namespace mantlet::document {
namespace {

constexpr std::size_t kBytesPerCount = 512;

}  // namespace

Source::Source(std::string name) : name_(std::move(name)) {}

Source::Source(std::string name, std::string_view text, std::size_t max_bytes)
    : name_(std::move(name)) {
  text = base::without_byte_order_mark(text);
  if (text.size() > max_bytes) {
    fail(0, "the text is larger than " + std::to_string(max_bytes) + " bytes");
  }
  if (!base::is_utf8(text)) fail(0, "the text is not UTF-8");

  text_.reserve(text.size());
  line_starts_.push_back(0);
  char previous = '\0';
  for (const char byte : text) {
    const bool completes_crlf = previous == '\r' && byte == '\n';
    previous = byte;
    if (completes_crlf) continue;
    text_ += byte == '\r' ? '\n' : byte;
    if (text_.back() == '\n') line_starts_.push_back(text_.size());
  }

  std::size_t characters = 0;
  for (std::size_t start = 0; start <= text_.size(); start += kBytesPerCount) {
    character_counts_.push_back(characters);
    characters += base::count_characters(std::string_view(text_).substr(start, kBytesPerCount));
  }
}

std::size_t Source::characters_before(std::size_t offset) const {
  const std::size_t rest = offset % kBytesPerCount;
  return character_counts_[offset / kBytesPerCount] +
         base::count_characters(std::string_view(text_).substr(offset - rest, rest));
}

Diagnostic Source::diagnostic(std::size_t offset, std::string message) const {
  Diagnostic problem{.source = name_, .message = std::move(message)};
  if (line_starts_.empty()) return problem;

  offset = std::min(offset, text_.size());
  const auto next_line = std::ranges::upper_bound(line_starts_, offset);
  const std::size_t start = *std::prev(next_line);
  problem.line = static_cast<int>(next_line - line_starts_.begin());
  problem.column = static_cast<int>(characters_before(offset) - characters_before(start)) + 1;
  return problem;
}

void Source::fail(std::size_t offset, std::string message) const {
  Diagnostic problem = diagnostic(offset, std::move(message));
  if (problem.line == 0) throw Invalid(std::move(problem));
  const auto says_nothing = [](std::string_view text) {
    const std::size_t start = text.find_first_not_of(" \t");
    return start == text.npos || text[start] == '#';
  };
  const auto text_of = [this](std::size_t number) {
    const std::string_view rest = std::string_view(text_).substr(line_starts_[number - 1]);
    return rest.substr(0, rest.find('\n'));
  };
  // Text that is pasted from a web page has them, and a parser may stumble only on the next line
  // that says something.
  const auto line = static_cast<std::size_t>(problem.line);
  std::size_t earlier = line - 1;
  while (earlier > 0 && says_nothing(text_of(earlier)))
    --earlier;
  for (const std::size_t number : {line, earlier}) {
    if (number == 0 || !text_of(number).contains("\u00A0")) continue;
    problem.message += " (line " + std::to_string(number) + " has a no-break space)";
  }
  if (text_of(line).starts_with("```")) {
    problem.message = "this line is Markdown's code fence; remove it";
  }
  throw Invalid(std::move(problem));
}

std::string quote(std::string_view text) {
  return '"' + base::printable(text) + '"';
}

}  // namespace mantlet::document
