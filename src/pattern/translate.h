// Writes a pattern in PCRE2's syntax, with callouts at which a search pays for its work.
//
// PCRE2's own limit bounds too little: it starts again at each position in the text, and counts a
// repeat that crosses a megabyte as one step. So a callout follows every long repeat, and pays for
// the distance. Another stands wherever the ways to get there have multiplied. Between two
// callouts, the work then depends only on the pattern.

#pragma once

#include <string>
#include <vector>

#include "pattern/syntax.h"

namespace mantlet::pattern {

enum Callout : unsigned {
  kPayForDistance = 0,
  kPayForReference = 1,
  // This and those above it test Translation::mirrors, in order.
  kFirstMirror = 2,
};

struct Translation {
  std::string source;
  // PCRE2 cannot look behind by any distance. So a lookbehind whose length varies is written back
  // to front, to be matched against the reversed text.
  std::vector<Translation> mirrors;
};

// `letters` is the option that PCRE2 will be given. Throws std::invalid_argument.
Translation translate(const Term& pattern, Case letters);

}  // namespace mantlet::pattern
