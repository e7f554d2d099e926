// ECMAScript's grammar of patterns. PCRE2 sees only what is written from this tree, so none of its
// own syntax can get through.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "pattern/pattern.h"

namespace mantlet::pattern {

inline constexpr std::size_t kUnbounded = SIZE_MAX;

struct Term {
  enum class Kind {
    Character,
    Boundary,
    Start,
    End,
    Reference,
    // Any number of parts.
    Sequence,
    Choice,
    // One part. That of a Capture or an assertion is a Choice.
    Capture,
    Ahead,
    Behind,
    Repeat,
  };

  Kind kind;
  std::vector<Term> parts;
  // Character and Boundary: in PCRE2's syntax. Capture: its name, if any. Reference: a name or a
  // number.
  std::string text;
  // Character and Reference.
  Case letters = Case::Sensitive;
  // Capture.
  std::size_t number = 0;
  // Ahead and Behind.
  bool negated = false;
  // Repeat.
  std::size_t least = 0;
  std::size_t most = 0;
  bool lazy = false;
};

// Throws std::invalid_argument.
Term parse(std::string_view source, Case letters);

}  // namespace mantlet::pattern
