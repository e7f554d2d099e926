// The tokens of JSON. Packaged parsers refuse lone surrogates, which any JavaScript string may
// hold, and build a tree where the value encoding needs only positions.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace mantlet::value {

// How deep JSON and values may nest. format.ts has the same number.
inline constexpr int kMaxDepth = 1024;

// Reads tokens from the start of a text. Whatever is not JSON throws std::invalid_argument.
class JsonScanner {
 public:
  explicit JsonScanner(std::string_view text);

  // The next character that is not white space, or NUL at the end.
  char peek() {
    while (at_ < text_.size() && is_space(text_[at_])) {
      ++at_;
    }
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool accept(char punctuation) {
    if (peek() != punctuation) return false;
    ++at_;
    return true;
  }

  bool accept(std::string_view word);
  void expect(char punctuation);
  void expect_end();

  // A string as it is written, without its quotes. `unescape` gives its value.
  std::string_view raw_string();
  std::string_view raw_number();

  std::size_t offset() const { return at_; }
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  static bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }
  bool skip_one_of(std::string_view characters);
  void skip_digits();
  void skip_escape();

  std::string_view text_;
  std::size_t at_ = 0;
};

// These take only what JsonScanner has returned.
std::string unescape(std::string_view raw_string);
double to_number(std::string_view raw_number);

// The value encoding also escapes what is unsafe in a script element: `<` and two line separators.
enum class Escaping { Json, ScriptSafe };

void append_string(std::string& out, std::string_view text, Escaping escaping = Escaping::Json);

// Writes a finite number as JavaScript does.
void append_number(std::string& out, double number);

}  // namespace mantlet::value
