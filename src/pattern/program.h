// A translated pattern, compiled and run by PCRE2.

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pattern/pattern.h"
#include "pattern/translate.h"

struct pcre2_real_code_8;

namespace mantlet::pattern {

// A text that PCRE2 can read without checking it. Offsets are those of the original.
class Subject {
 public:
  explicit Subject(std::string_view text);
  Subject(const Subject&) = delete;

  std::string_view forwards() const { return text_; }
  // The same characters in the opposite order.
  std::string_view backwards();

 private:
  std::string_view text_;
  std::string repaired_;
  std::string reversed_;
};

class Program {
 public:
  // Throws std::invalid_argument.
  Program(const Translation& translation, Case letters) : Program(translation, letters, 0) {}

  // `from` is the start of a character, or the end of the text.
  Match search(Subject& subject, std::size_t from, Budget& budget) const;
  std::size_t bytes() const;

 private:
  class Search;

  Program(const Translation& translation, Case letters, unsigned mirror_depth);

  std::shared_ptr<pcre2_real_code_8> code_;
  std::vector<Program> mirrors_;
  bool reads_backwards_;
};

}  // namespace mantlet::pattern
