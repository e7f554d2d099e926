// The sections are a regular expression and a text.

#include <stdexcept>
#include <string>

#include "base/text.h"
#include "fuzz.h"
#include "pattern/pattern.h"

namespace mantlet::fuzz {
namespace {

using pattern::Case;
using pattern::Match;
using pattern::Pattern;
using Status = Match::Status;

std::optional<Pattern> compiled(const std::string& source, Case letters) {
  return unless<std::invalid_argument>([&] { return Pattern(source, letters); });
}

// Nothing if the pattern is refused, or if its search gives up.
std::optional<Match> search(const std::string& source, Case letters, std::string_view text) {
  const std::optional<Pattern> pattern = compiled(source, letters);
  const Match match = pattern ? pattern->search(text) : Match{Status::GaveUp};
  return match.status == Status::GaveUp ? std::nullopt : std::optional(match);
}

bool may_refer_back(std::string_view source) {
  for (std::size_t at = source.find('\\'); at < source.size() - 1; at = source.find('\\', at + 2)) {
    if (std::string_view("123456789k").contains(source[at + 1])) return true;
  }
  return false;
}

void check_all_matches(const Pattern& pattern, std::string_view text) {
  const bool is_utf8 = base::is_utf8(text);
  pattern::Budget budget;
  std::size_t last_end = 0;
  for (const Match& match : pattern.find_all(text, budget).value_or({})) {
    require(last_end <= match.begin && match.begin < match.end && match.end <= text.size(),
            "matches lie within the text, in order");
    require(!is_utf8 || base::is_utf8(text.substr(match.begin, match.end - match.begin)),
            "no match splits a character");
    last_end = match.end;
  }
}

}  // namespace

void exercise(std::string_view input) {
  const Case letters = input.size() % 2 == 0 ? Case::Sensitive : Case::Ignored;
  const std::string source(take_section(input));
  const std::optional<Pattern> pattern = compiled(source, letters);
  if (!pattern) return;
  const Match match = pattern->search(input);
  if (match.status == Status::GaveUp) return;
  check_all_matches(*pattern, input);

  if (const auto ahead = search("(?=" + source + ")", letters, input)) {
    require(ahead->status == match.status && ahead->begin == match.begin,
            "a pattern is found where it can be seen ahead");
  }
  // It takes the other road: the pattern is mirrored, and matched against the reversed text.
  if (source.empty() || may_refer_back(source)) return;
  if (const auto behind = search("(?<=" + source + ")", letters, input)) {
    require(behind->status == match.status, "a pattern is found just if it can be seen behind");
  }
}

}  // namespace mantlet::fuzz
