// Regular expressions as ECMAScript reads them in Unicode mode, matched in bounded time.

#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

namespace mantlet::pattern {

enum class Case { Sensitive, Ignored };

struct Match {
  // GaveUp: the search hit its bound, so nobody knows.
  enum class Status { Found, Absent, GaveUp };

  Status status;
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Cheap to copy, and safe to share between threads.
class Pattern {
 public:
  // Throws std::invalid_argument, which says what is wrong with it.
  explicit Pattern(std::string_view source, Case letters = Case::Sensitive);

  // `text` may hold lone surrogates and other bytes that are not UTF-8.
  Match search(std::string_view text, std::size_t from = 0) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace mantlet::pattern
