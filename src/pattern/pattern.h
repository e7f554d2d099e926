// Regular expressions as ECMAScript reads them in Unicode mode, matched in bounded time.

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace mantlet::pattern {

enum class Case { Sensitive, Ignored };

struct Match {
  // GaveUp: the search hit its bound, so nobody knows.
  enum class Status { Found, Absent, GaveUp };

  Status status;
  std::size_t begin = 0;
  std::size_t end = 0;
};

// The work that searches may still do. Each search adds to it in proportion to its text. Share one
// among the strings of a value, or each of them could use up the fixed part.
class Budget {
 public:
  void allow_for(std::size_t text_bytes) { steps_ += kStepsPerByte * (text_bytes + 1); }

  // False if that was more than is left.
  bool spend(std::size_t steps) {
    const bool enough = steps <= steps_;
    steps_ = enough ? steps_ - steps : 0;
    return enough;
  }

 private:
  // A step is about the time it takes to pass over one byte.
  static constexpr std::size_t kFixedSteps = 4'000'000;
  static constexpr std::size_t kStepsPerByte = 256;

  std::size_t steps_ = kFixedSteps;
};

class Program;

// Cheap to copy, and safe to share between threads.
class Pattern {
 public:
  // Throws std::invalid_argument, which says what is wrong with it.
  explicit Pattern(std::string_view source, Case letters = Case::Sensitive);

  // `text` may hold lone surrogates and other bytes that are not UTF-8. Each stray byte is read as
  // the character U+001A.
  Match search(std::string_view text, std::size_t from = 0) const;
  Match search(std::string_view text, Budget& budget, std::size_t from = 0) const;

  // The matches that String.prototype.matchAll gives, without the empty ones. Nothing if it gave
  // up. Unlike a loop over search(), this is linear in the text.
  std::optional<std::vector<Match>> find_all(std::string_view text, Budget& budget) const;

  // Of memory. A counted group is written out, so a short source can take a megabyte.
  std::size_t compiled_bytes() const;

 private:
  std::shared_ptr<const Program> program_;
};

}  // namespace mantlet::pattern
