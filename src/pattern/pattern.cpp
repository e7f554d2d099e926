#include "pattern/pattern.h"

#include "pattern/program.h"
#include "pattern/syntax.h"
#include "pattern/translate.h"

namespace mantlet::pattern {
namespace {

std::size_t next_character_start(std::string_view text, std::size_t from) {
  while (from < text.size() && (text[from] & 0xC0) == 0x80)
    ++from;
  return from;
}

}  // namespace

Pattern::Pattern(std::string_view source, Case letters)
    : program_(std::make_shared<Program>(translate(parse(source, letters), letters), letters)) {}

Match Pattern::search(std::string_view text, std::size_t from) const {
  Budget budget;
  return search(text, budget, from);
}

Match Pattern::search(std::string_view text, Budget& budget, std::size_t from) const {
  if (from > text.size()) return {Match::Status::Absent};
  budget.allow_for(text.size() - from);
  Subject subject(text);
  return program_->search(subject, next_character_start(subject.forwards(), from), budget);
}

std::optional<std::vector<Match>> Pattern::find_all(std::string_view text, Budget& budget) const {
  budget.allow_for(text.size());
  Subject subject(text);
  std::vector<Match> matches;
  for (std::size_t from = 0; from < text.size();) {
    const Match match = program_->search(subject, from, budget);
    if (match.status == Match::Status::GaveUp) return std::nullopt;
    if (match.status == Match::Status::Absent) break;
    if (match.end > match.begin) matches.push_back(match);
    from = next_character_start(subject.forwards(), std::max(match.end, match.begin + 1));
  }
  return matches;
}

std::size_t Pattern::compiled_bytes() const {
  return program_->bytes();
}

}  // namespace mantlet::pattern
