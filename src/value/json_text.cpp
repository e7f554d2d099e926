#include "value/json_text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "base/text.h"

namespace mantlet::value {
namespace {

// Each letter that may follow a backslash, above the character that it stands for.
constexpr std::string_view kEscapeLetters = "\"\\bfnrt/";
constexpr std::string_view kEscapedCharacters = "\"\\\b\f\n\r\t/";

// Maps each byte of `from` to the one at the same place in `to`, and any other to NUL.
constexpr std::array<char, 256> translation(std::string_view from, std::string_view to) {
  std::array<char, 256> table{};
  for (std::size_t i = 0; i < from.size(); ++i) {
    table[static_cast<unsigned char>(from[i])] = to[i];
  }
  return table;
}

constexpr auto kCharacterOfLetter = translation(kEscapeLetters, kEscapedCharacters);
// A slash may be escaped, but need not be.
constexpr auto kLetterOfCharacter = translation(kEscapedCharacters.substr(0, 7), kEscapeLetters);

using Block [[gnu::vector_size(16)]] = unsigned char;

// The length of the start of `text` that has no special byte. `is_special` takes a byte or a Block.
template <typename IsSpecial>
std::size_t ordinary_prefix(std::string_view text, IsSpecial is_special) {
  std::size_t at = 0;
  for (; at + sizeof(Block) <= text.size(); at += sizeof(Block)) {
    Block block;
    std::memcpy(&block, text.data() + at, sizeof block);
    using Flags [[gnu::vector_size(16)]] = char;
    const int found = __builtin_ia32_pmovmskb128(std::bit_cast<Flags>(is_special(block)));
    if (found != 0) return at + static_cast<std::size_t>(std::countr_zero(unsigned(found)));
  }
  while (at < text.size() && !is_special(static_cast<unsigned char>(text[at]))) {
    ++at;
  }
  return at;
}

constexpr auto kEndsOrEscapes = [](auto bytes) {
  return (bytes < 0x20) | (bytes == '"') | (bytes == '\\');
};

// Of all that is not ASCII, only the two line separators and surrogates are escaped.
constexpr auto kMayNeedEscape = [](auto bytes) {
  return kEndsOrEscapes(bytes) | (bytes == '<') | (bytes == 0xE2) | (bytes == 0xED);
};

constexpr auto kMayNeedEscapeOrRepair = [](auto bytes) {
  return kMayNeedEscape(bytes) | (bytes >= 0x80);
};

char32_t hex_unit(std::string_view digits) {
  std::uint16_t unit = 0;
  std::from_chars(digits.begin(), digits.begin() + 4, unit, 16);
  return unit;
}

void append_escaped(std::string& out, char32_t code, Escaping escaping) {
  const bool script_safe = escaping == Escaping::ScriptSafe;
  const bool is_separator = code == 0x2028 || code == 0x2029;
  if (script_safe && code == '<') {
    out += "\\u003C";
  } else if (code < 0x20 || base::is_surrogate(code) || (script_safe && is_separator)) {
    const std::array<char, 2> unit{static_cast<char>(code >> 8), static_cast<char>(code)};
    out += "\\u" + base::to_hex({unit.data(), unit.size()});
  } else {
    base::append_utf8(out, code);
  }
}

}  // namespace

JsonScanner::JsonScanner(std::string_view text) : text_(text) {
  if (!base::is_utf8(text)) throw std::invalid_argument("the text is not UTF-8");
}

bool JsonScanner::accept(std::string_view word) {
  peek();
  if (!text_.substr(at_).starts_with(word)) return false;
  at_ += word.size();
  return true;
}

void JsonScanner::expect(char punctuation) {
  if (!accept(punctuation)) fail(std::string("expected '") + punctuation + "'");
}

void JsonScanner::expect_end() {
  peek();
  if (at_ != text_.size()) fail("unexpected text after the value");
}

std::string_view JsonScanner::raw_string() {
  expect('"');
  const std::size_t start = at_;
  while (true) {
    at_ += ordinary_prefix(text_.substr(at_), kEndsOrEscapes);
    if (at_ == text_.size()) fail("unterminated string");
    if (text_[at_] == '"') break;
    if (text_[at_] != '\\') fail("control character in a string");
    skip_escape();
  }
  return text_.substr(start, at_++ - start);
}

void JsonScanner::skip_escape() {
  ++at_;
  if (at_ < text_.size() && kCharacterOfLetter[static_cast<unsigned char>(text_[at_])] != 0) {
    ++at_;
    return;
  }
  if (!skip_one_of("u")) fail("unknown escape");
  for (int digit = 0; digit < 4; ++digit) {
    if (!skip_one_of("0123456789abcdefABCDEF")) fail("expected four hexadecimal digits");
  }
}

std::string_view JsonScanner::raw_number() {
  const char first = peek();
  if (first != '-' && (first < '0' || first > '9')) fail("expected a value");
  const std::size_t start = at_;
  skip_one_of("-");
  if (!skip_one_of("0")) skip_digits();
  if (skip_one_of(".")) skip_digits();
  if (skip_one_of("eE")) {
    skip_one_of("+-");
    skip_digits();
  }
  return text_.substr(start, at_ - start);
}

inline bool JsonScanner::skip_one_of(std::string_view characters) {
  if (at_ == text_.size()) return false;
  for (const char character : characters) {
    if (text_[at_] != character) continue;
    ++at_;
    return true;
  }
  return false;
}

void JsonScanner::skip_digits() {
  const std::size_t start = at_;
  while (at_ < text_.size() && text_[at_] >= '0' && text_[at_] <= '9') {
    ++at_;
  }
  if (at_ == start) fail("expected a digit");
}

void JsonScanner::fail(std::string_view problem) const {
  const std::string_view before = text_.substr(0, at_);
  const auto line = std::ranges::count(before, '\n') + 1;
  const std::size_t line_start = before.rfind('\n') + 1;
  throw std::invalid_argument(std::string(problem) + " at line " + std::to_string(line) +
                              ", column " + std::to_string(at_ - line_start + 1));
}

std::string unescape(std::string_view raw) {
  if (!raw.contains('\\')) return std::string(raw);
  std::string out;
  out.reserve(raw.size());
  while (true) {
    const std::size_t backslash = raw.find('\\');
    out += raw.substr(0, backslash);
    if (backslash == std::string_view::npos) return out;
    const char letter = raw[backslash + 1];
    raw.remove_prefix(backslash + 2);
    if (letter != 'u') {
      out += kCharacterOfLetter[static_cast<unsigned char>(letter)];
      continue;
    }
    char32_t code = hex_unit(raw);
    raw.remove_prefix(4);
    const bool may_be_pair = code >> 10 == 0xD800 >> 10 && raw.starts_with("\\u");
    if (const char32_t low = may_be_pair ? hex_unit(raw.substr(2)) : 0; low >> 10 == 0xDC00 >> 10) {
      code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
      raw.remove_prefix(6);
    }
    base::append_utf8(out, code);
  }
}

double to_number(std::string_view raw) {
  double number = 0;
  const auto result = std::from_chars(raw.data(), raw.data() + raw.size(), number);
  if (result.ec == std::errc{}) return number;
  throw std::invalid_argument("the number " + std::string(raw.substr(0, 40)) + " is out of range");
}

void append_string(std::string& out, std::string_view text, Escaping escaping) {
  constexpr std::size_t kShortText = 256;
  if (text.size() < kShortText && ordinary_prefix(text, kMayNeedEscapeOrRepair) == text.size()) {
    out += '"';
    out += text;
    out += '"';
    return;
  }
  // Room for some escapes, since growing a long text copies it into fresh pages.
  base::reserve_more(out, text.size() + text.size() / 4 + 2);
  const bool is_well_formed = base::is_utf8(text);
  out += '"';
  while (true) {
    const std::size_t ordinary = is_well_formed ? ordinary_prefix(text, kMayNeedEscape)
                                                : ordinary_prefix(text, kMayNeedEscapeOrRepair);
    out += text.substr(0, ordinary);
    text.remove_prefix(ordinary);
    if (text.empty()) break;
    if (const char letter = kLetterOfCharacter[static_cast<unsigned char>(text.front())]) {
      out += '\\';
      out += letter;
      text.remove_prefix(1);
      continue;
    }
    const base::CodePoint point = base::first_code_point(text);
    append_escaped(out, point.code, escaping);
    text.remove_prefix(point.size);
  }
  out += '"';
}

void append_number(std::string& out, double number) {
  std::array<char, 32> buffer;
  const auto print = [&buffer](auto... arguments) {
    return std::string_view(buffer.data(),
                            std::to_chars(buffer.begin(), buffer.end(), arguments...).ptr);
  };
  const double magnitude = std::abs(number);
  if (magnitude < 0x1p53 && number == std::trunc(number)) {
    out += print(static_cast<std::int64_t>(number));
    return;
  }
  if (magnitude >= 1e-6 && magnitude < 0x1p53) {
    out += print(number, std::chars_format::fixed);
    return;
  }

  const std::string_view scientific = print(number, std::chars_format::scientific);
  const std::size_t e = scientific.find('e');
  std::string digits(scientific.substr(0, e));
  const int exponent = std::stoi(std::string(scientific.substr(e + 1)));
  if (exponent < 0 || exponent >= 21) {
    out += digits + (exponent < 0 ? "e" : "e+") + std::to_string(exponent);
    return;
  }
  // A large integer shows its shortest digits and then zeros, not its exact value.
  std::erase(digits, '.');
  digits.resize(static_cast<std::size_t>(exponent) + (number < 0 ? 2 : 1), '0');
  out += digits;
}

}  // namespace mantlet::value
