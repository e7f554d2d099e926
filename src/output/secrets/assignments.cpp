// A value is a secret because of the name that it is given. The hard part is to tell
// `token=4f9a...` from `token = process.env.TOKEN`.

#include "output/secrets/ascii.h"
#include "output/secrets/names.h"
#include "output/secrets/shapes.h"

namespace mantlet::output {
namespace {

constexpr std::size_t kLongestName = 100;
// Only so much of a value is read to judge it.
constexpr std::size_t kJudgedBytes = 200;

constexpr CharSet kQuotes("\"'`");
constexpr CharSet kVariableName = kUpper.with("0123456789_");
constexpr CharSet kBareValue = kTokenCharacters.with("!@#$%^*?");
constexpr CharSet kShellValue = kBareValue.with("&|:,;(){}[]<>");

// With these names Dvar redacts the whole assignment, and not only the value.
constexpr std::string_view kDvarNames[] = {"apikey", "api_key", "api-key",
                                           "token",  "secret",  "password"};
constexpr std::string_view kNotValues[] = {"true",      "false",    "null",     "none",
                                           "undefined", "required", "optional", "string"};

enum class Syntax {
  // NAME=value
  Variable,
  // name=value
  Tight,
  // name = value
  Spaced,
  // name: value
  Colon,
  // "name": "value"
  Member,
  // --name value, or a value on the next line.
  Apart,
};

struct Assignment {
  std::string_view name;
  Holds holds;
  Syntax syntax;
  std::string_view value;
  bool is_quoted = false;
  // What follows the value.
  std::string_view rest;
};

// The length of the quote at `at`, which is escaped if the text is JSON inside a string.
std::size_t quote_size(std::string_view text, std::size_t at) {
  if (kQuotes.has(char_at(text, at))) return 1;
  return char_at(text, at) == '\\' && kQuotes.has(char_at(text, at + 1)) ? 2 : 0;
}

std::size_t operator_size(std::string_view text, std::size_t at) {
  const char first = char_at(text, at);
  const char second = char_at(text, at + 1);
  if ((first != '=' && first != ':') || second == first) return 0;
  return second == (first == ':' ? '=' : '>') ? 2 : 1;
}

struct Separator {
  Syntax syntax;
  std::size_t end;
};

std::optional<Separator> separator_after(std::string_view text, std::size_t name_start,
                                         std::size_t name_end) {
  const std::string_view name = between(text, name_start, name_end);
  const std::size_t quote = quote_size(text, name_end);
  std::size_t at = name_end + quote;
  if (quote > 0 && char_at(text, at) == ']') ++at;
  at = kBlanks.run_end(text, at);
  const std::size_t size = operator_size(text, at);
  if (size == 0) {
    const bool is_scheme = char_at(text, name_start - 2) == ':' &&
                           ends_with_word(text.substr(0, name_start), "authorization: ");
    if (!(is_scheme || has_prefix(name, "--")) || at == name_end) return std::nullopt;
    return Separator{Syntax::Apart, at};
  }
  const std::size_t end = kBlanks.run_end(text, at + size);
  if (kWhiteSpace.has(char_at(text, end))) {
    return Separator{Syntax::Apart, kWhiteSpace.run_end(text, end)};
  }
  for (const std::string_view type : {"string = ", "str = ", "String = "}) {
    if (has_prefix(text.substr(end), type)) return Separator{Syntax::Spaced, end + type.size()};
  }
  if (text[at] == ':' && size == 1)
    return Separator{quote > 0 ? Syntax::Member : Syntax::Colon, end};
  if (end > name_end + 1) return Separator{Syntax::Spaced, end};
  return Separator{kVariableName.has_all_of(name) ? Syntax::Variable : Syntax::Tight, end};
}

// Most signs are such words, so they are dismissed first.
bool is_in_a_sentence(std::string_view text, std::size_t start, std::size_t end) {
  const bool follows_a_word = char_at(text, start - 1) == ' ' && char_at(text, start - 2) != ':';
  return follows_a_word && text[start] != '-' && char_at(text, end) == ' ' &&
         kLetters.has(char_at(text, end + 1));
}

// Nothing unless the quote closes on its line.
std::optional<std::size_t> quoted_end(std::string_view text, std::size_t at,
                                      std::string_view quote) {
  for (; at < text.size() && text[at] != '\n'; ++at) {
    if (text.substr(at).starts_with(quote)) return at;
    if (text[at] == '\\') ++at;
  }
  return std::nullopt;
}

std::size_t bare_end(std::string_view text, std::size_t start, const CharSet& characters) {
  static constexpr CharSet kPunctuation(".,;:?)}]");
  const std::string_view value = between(text, start, characters.run_end(text, start));
  return start + kPunctuation.run_start(value, value.size());
}

bool is_long_enough(const Assignment& assignment) {
  const std::size_t size = assignment.value.size();
  const bool is_password = assignment.holds == Holds::Password;
  if (assignment.syntax == Syntax::Variable) return size >= (is_password ? 4 : 8);
  const bool is_one_word = kLetters.has_all_of(assignment.value);
  return size >= (is_password && !is_one_word ? 7 : 12);
}

// As testRsa2048PrivateKey does.
bool names_a_credential(std::string_view value) {
  return value.ends_with("Key") || value.ends_with("Token");
}

// Whether a value without quotes is a variable, a type, a call or the start of a sentence.
bool is_code_or_prose(const Assignment& assignment) {
  static constexpr CharSet kExpression = kAlphanumeric.with("_$.?!*");
  const std::string_view value = assignment.value;
  const char next = char_at(assignment.rest, 0);
  if (assignment.syntax == Syntax::Variable) {
    const std::string_view head = value.substr(0, value.find_first_of("(["));
    const bool reads_a_secret = head.contains('.') && what_name_holds(head) != Holds::Nothing;
    return is_wordy(head) && (head.size() < value.size() || reads_a_secret);
  }
  if (kExpression.has_all_of(value) && next == '(' && value.contains('.')) return true;
  if (kExpression.has_all_of(value) && names_a_credential(value)) return true;
  if (kExpression.has_all_of(value) && !looks_random(value)) {
    if (next == '(' || next == '[' || next == '<' || value.contains("?.")) return true;
    if (value.starts_with('!') || value.starts_with('*') || value.contains("!.")) return true;
  }
  if (!is_wordy(value.ends_with('!') ? value.substr(0, value.size() - 1) : value)) return false;
  if (value.contains('.') || next == ',' || next == ')' || next == '}') return true;

  const bool is_compound = !kLower.has_all_of(value) && !value.contains('-');
  if (is_compound && what_name_holds(value) != Holds::Nothing && !kDigits.has_any_of(value)) {
    return true;
  }
  if (assignment.syntax == Syntax::Tight) return false;
  const bool ends_line = next == '\0' || next == '\n' || next == '\r';
  if (kDigits.has_any_of(value)) return next == ';';
  if (!ends_line) return true;
  return is_compound &&
         (assignment.syntax == Syntax::Spaced || assignment.holds != Holds::Password);
}

// Whether a quoted value names something, as in TOKEN_HEADER = "x-auth-token".
bool is_label(const Assignment& assignment) {
  if (assignment.syntax == Syntax::Variable || !is_wordy(assignment.value)) return false;
  if (assignment.syntax != Syntax::Member && is_one_of(assignment.name, kDvarNames)) return false;
  if (assignment.holds == Holds::Token) return true;
  const bool is_compound = !kLower.has_all_of(assignment.value);
  return is_compound && what_name_holds(assignment.value) != Holds::Nothing &&
         !kDigits.has_any_of(assignment.value);
}

bool is_secret(Assignment assignment) {
  const std::string_view value = assignment.value = assignment.value.substr(0, kJudgedBytes);
  if (!is_long_enough(assignment) || is_one_of(value, kNotValues)) return false;
  if (is_placeholder(value) || is_location(value) || value.contains("${")) return false;

  const bool is_variable = assignment.syntax == Syntax::Variable;
  const bool may_have_spaces = is_variable && assignment.holds == Holds::Password;
  if (!may_have_spaces && !kShellValue.has_all_of(value)) {
    // A sentence, in any script, unless it is a password with an odd character.
    return assignment.holds == Holds::Password && !value.contains(' ') && kDigits.has_any_of(value);
  }
  if (assignment.syntax == Syntax::Apart) return looks_random(value);
  if (assignment.holds == Holds::SomeKey) {
    if (is_variable) return !is_phrase(value) && !(is_wordy(value) && value.contains('_'));
    const bool is_setting =
        assignment.syntax == Syntax::Tight || kVariableName.has_all_of(assignment.name);
    return is_setting && looks_random(value) && kTokenCharacters.has_all_of(value) &&
           !value.contains('.');
  }
  if (assignment.holds != Holds::Password && !is_variable && !looks_random(value) &&
      !kTokenCharacters.has_all_of(value)) {
    return false;
  }
  return assignment.is_quoted ? !is_label(assignment) : !is_code_or_prose(assignment);
}

// Where Dvar's match would start, if this is one of its names.
std::optional<std::size_t> dvar_name_offset(std::string_view name) {
  for (const std::string_view known : kDvarNames) {
    const std::size_t offset = name.size() - known.size();
    if (ends_with_word(name, known) && (offset == 0 || name[offset - 1] == '-')) return offset;
  }
  return std::nullopt;
}

}  // namespace

Look assignment_at(std::string_view text, std::size_t at) {
  const std::size_t name_end = kUrlSafe.run_end(text, at);
  const Look nothing{.read_to = name_end};
  const std::size_t word_start = kUrlSafe.run_start(text, at);
  if (is_in_a_sentence(text, word_start, name_end)) return nothing;
  const std::size_t name_start = std::min(at, after_escape(text, word_start));
  const auto separator = separator_after(text, name_start, name_end);
  if (!separator || name_end - name_start > kLongestName) return nothing;

  Assignment assignment{.name = between(text, name_start, name_end), .syntax = separator->syntax};
  assignment.holds = what_name_holds(assignment.name);
  if (assignment.holds == Holds::Nothing) return nothing;

  const std::string_view quote = text.substr(separator->end, quote_size(text, separator->end));
  const std::size_t start = separator->end + quote.size();
  const bool is_in_url =
      char_at(text, name_start - 1) == '?' || char_at(text, name_start - 1) == '&';
  const CharSet& bare =
      assignment.syntax == Syntax::Variable && !is_in_url ? kShellValue : kBareValue;
  const auto value_end = [&](std::string_view within) {
    const auto closing = quote.empty() ? std::nullopt : quoted_end(within, start, quote);
    return closing ? *closing : bare_end(within, start, bare);
  };

  // Only a secret is read to its end, since the scan goes on from there.
  const std::size_t judged_end = value_end(text.substr(0, start + kJudgedBytes));
  assignment.value = between(text, start, judged_end);
  assignment.is_quoted = !quote.empty();
  assignment.rest = text.substr(judged_end);
  if (!is_secret(assignment)) return nothing;

  const bool is_cut_short = judged_end + 8 >= start + kJudgedBytes;
  const std::size_t end = is_cut_short ? bare_end(text, start, bare) : judged_end;
  const auto offset = dvar_name_offset(assignment.name);
  if (!offset || quote_size(text, name_end) > 0 || assignment.syntax == Syntax::Apart) {
    return {Finding{start, end, kAssignmentRule}};
  }
  const std::size_t closing = text.substr(end).starts_with(quote) ? quote.size() : 0;
  return {Finding{name_start + *offset, end + closing, kAssignmentRule}};
}

bool is_secret_member(std::string_view key, std::string_view value) {
  // Every word that makes a name count has one of these, and most keys have none.
  static constexpr CharSet kTelltale("kKpPcC");
  if (value.size() < 4 || key.size() > kLongestName || !kTelltale.has_any_of(key)) return false;
  const Holds holds = what_name_holds(key);
  if (holds == Holds::Nothing) return false;
  const bool is_variable = kVariableName.has_all_of(key) && key.contains('_');
  return is_secret({.name = key,
                    .holds = holds,
                    .syntax = is_variable ? Syntax::Variable : Syntax::Member,
                    .value = value,
                    .is_quoted = true});
}

}  // namespace mantlet::output
