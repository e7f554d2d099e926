#include "pattern/characters.h"

#include <charconv>
#include <cstdint>
#include <optional>

#include "pattern/properties.h"

namespace mantlet::pattern {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdefABCDEF";
constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr char32_t kLastCodePoint = 0x10FFFF;

constexpr std::string_view kSpaces =
    R"(\t-\r\x{20}\x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff})";
constexpr std::string_view kAllButSpaces =
    R"(\x{0}-\x{8}\x{e}-\x{1f}\x{21}-\x{9f}\x{a1}-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027})"
    R"(\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff})";

// Every literal is written as a number, so that none can be taken for PCRE2's own syntax.
std::string literal(char32_t code) {
  char digits[8];
  char* end = std::to_chars(digits, std::end(digits), std::uint32_t{code}, 16).ptr;
  return "\\x{" + std::string(digits, end) + "}";
}

char32_t code_point_of(std::string_view hex) {
  std::uint32_t code = 0;
  const auto [end, error] = std::from_chars(hex.begin(), hex.end(), code, 16);
  if (error != std::errc() || end != hex.end() || code > kLastCodePoint) {
    refuse("\\u{" + std::string(hex) + "} is not a code point");
  }
  return code;
}

char32_t read_hex(Cursor& source, std::size_t digits) {
  const std::string_view hex = source.take_while(kHexDigits, digits);
  if (hex.size() != digits) refuse("an escape needs " + std::to_string(digits) + " hex digits");
  return code_point_of(hex);
}

char32_t read_unicode_escape(Cursor& source) {
  if (source.take("{")) return code_point_of(source.take_until('}'));
  const char32_t first = read_hex(source, 4);
  Cursor ahead = source;
  if (first < 0xD800 || first > 0xDBFF || !ahead.take("\\u") || ahead.sees("{")) return first;
  const char32_t second = read_hex(ahead, 4);
  if (second < 0xDC00 || second > 0xDFFF) return first;
  source = ahead;
  return 0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00);
}

char32_t read_literal(Cursor& source) {
  if (!source.take("\\")) return source.take_code_point();
  // Unicode mode lets only syntax characters be escaped, but `\-` and `\_` can mean nothing else.
  if (!source.sees_one_of(kLetters) && !source.sees_one_of(kDigits)) {
    return source.take_code_point();
  }
  const char32_t name = source.take_code_point();
  switch (name) {
    case 'b':
      return '\b';
    case 'f':
      return '\f';
    case 'n':
      return '\n';
    case 'r':
      return '\r';
    case 't':
      return '\t';
    case 'v':
      return '\v';
    case 'x':
      return read_hex(source, 2);
    case 'u':
      return read_unicode_escape(source);
    case 'c':
      if (!source.sees_one_of(kLetters)) refuse("\\c needs a letter");
      return source.take_code_point() % 32;
    case '0':
      if (source.sees_one_of(kDigits)) refuse("octal escapes are not allowed");
      return 0;
    default:
      refuse(std::string("unknown escape \\") + static_cast<char>(name));
  }
}

// An escape that stands for many characters, as it is written inside a class.
std::optional<std::string> read_set(Cursor& source) {
  for (const char* same : {"\\d", "\\D", "\\w", "\\W"}) {
    if (source.take(same)) return same;
  }
  if (source.take("\\s")) return std::string(kSpaces);
  if (source.take("\\S")) return std::string(kAllButSpaces);
  if (source.take("\\p{")) return property_escape(source.take_until('}'), Sense::Has);
  if (source.take("\\P{")) return property_escape(source.take_until('}'), Sense::Lacks);
  return std::nullopt;
}

std::string read_class_member(Cursor& source) {
  // A hyphen beside a set, as in [\w-.], is itself. Schemas written without Unicode mode have it.
  if (const auto set = read_set(source)) return *set + (source.take("-") ? literal('-') : "");
  const char32_t first = read_literal(source);
  if (source.sees("-]") || !source.take("-")) return literal(first);
  if (const auto set = read_set(source)) return literal(first) + literal('-') + *set;
  const char32_t last = read_literal(source);
  if (last < first) refuse("a range in a class is out of order");
  return literal(first) + "-" + literal(last);
}

std::string read_class(Cursor& source) {
  const bool negated = source.take("^");
  if (source.take("]")) return negated ? std::string(kAnyCharacter) : "\\P{Any}";
  std::string members;
  while (!source.take("]")) {
    if (source.at_end()) refuse("missing ]");
    members += read_class_member(source);
  }
  return (negated ? "[^" : "[") + members + "]";
}

}  // namespace

std::string read_character(Cursor& source) {
  if (source.take("[")) return read_class(source);
  if (source.take("\\S")) return "[^" + std::string(kSpaces) + "]";
  if (const auto set = read_set(source)) return "[" + *set + "]";
  return literal(read_literal(source));
}

}  // namespace mantlet::pattern
