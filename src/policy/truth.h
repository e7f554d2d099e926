#pragma once

namespace mantlet::policy {

// In this order, "and" is the least of two and "or" the greatest.
enum class Truth { False, Undecidable, True };

inline Truth truth_of(bool holds) {
  return holds ? Truth::True : Truth::False;
}

}  // namespace mantlet::policy
