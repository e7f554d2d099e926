// Sets of ASCII characters, and comparisons that ignore their case.

#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace mantlet::output {

class CharSet {
 public:
  constexpr explicit CharSet(std::string_view members) {
    for (const char member : members)
      has_[static_cast<unsigned char>(member)] = true;
  }

  constexpr CharSet with(std::string_view more) const {
    CharSet wider = *this;
    for (const char member : more)
      wider.has_[static_cast<unsigned char>(member)] = true;
    return wider;
  }

  constexpr bool has(char c) const { return has_[static_cast<unsigned char>(c)]; }

  bool has_any_of(std::string_view text) const {
    return std::ranges::any_of(text, [this](char c) { return has(c); });
  }

  bool has_all_of(std::string_view text) const { return run_end(text, 0) == text.size(); }

  // Where the members that start at `from` end.
  std::size_t run_end(std::string_view text, std::size_t from) const {
    while (from < text.size() && has(text[from]))
      ++from;
    return from;
  }

  // Where the members that end at `to` start.
  std::size_t run_start(std::string_view text, std::size_t to) const {
    while (to > 0 && has(text[to - 1]))
      --to;
    return to;
  }

 private:
  std::array<bool, 256> has_{};
};

inline constexpr CharSet kDigits("0123456789");
inline constexpr CharSet kLower("abcdefghijklmnopqrstuvwxyz");
inline constexpr CharSet kUpper("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
inline constexpr CharSet kLetters = kLower.with("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
inline constexpr CharSet kAlphanumeric = kLetters.with("0123456789");
inline constexpr CharSet kHex = kDigits.with("abcdefABCDEF");
inline constexpr CharSet kUrlSafe = kAlphanumeric.with("-_");
inline constexpr CharSet kBase64 = kAlphanumeric.with("+/=");
// What HTTP allows in a bearer token.
inline constexpr CharSet kTokenCharacters = kBase64.with("-_.~");
inline constexpr CharSet kBlanks(" \t");
inline constexpr CharSet kWhiteSpace = kBlanks.with("\r\n");

// NUL outside the text, which an index that went below zero is too.
inline char char_at(std::string_view text, std::size_t index) {
  return index < text.size() ? text[index] : '\0';
}

inline std::string_view between(std::string_view text, std::size_t begin, std::size_t end) {
  return text.substr(begin, end - begin);
}

// Quicker than starts_with, which calls memcmp, where the first bytes nearly always differ.
inline bool has_prefix(std::string_view text, std::string_view prefix) {
  return std::ranges::mismatch(text, prefix).in2 == prefix.end();
}

inline constexpr auto kSameLetter = [](char any_case, char lower) {
  return (kUpper.has(any_case) ? any_case | 0x20 : any_case) == lower;
};

// In these, `word` is in lower case and `text` in any.
inline bool is_word(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, kSameLetter);
}

inline bool is_one_of(std::string_view text, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return is_word(text, word); });
}

inline bool starts_with_word(std::string_view text, std::string_view word) {
  return is_word(text.substr(0, word.size()), word);
}

inline bool ends_with_word(std::string_view text, std::string_view word) {
  return text.size() >= word.size() && is_word(text.substr(text.size() - word.size()), word);
}

inline bool contains_word(std::string_view text, std::string_view word) {
  return !std::ranges::search(text, word, kSameLetter).empty();
}

}  // namespace mantlet::output
