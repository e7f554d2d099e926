#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "base/text.h"

namespace mantlet::pattern {

[[noreturn]] inline void refuse(const std::string& reason) {
  throw std::invalid_argument("invalid pattern: " + base::escape_controls(reason));
}

// The part of a pattern's source that has not been read.
class Cursor {
 public:
  explicit Cursor(std::string_view source) : rest_(source) {}

  bool at_end() const { return rest_.empty(); }
  bool sees(std::string_view text) const { return rest_.starts_with(text); }
  bool sees_one_of(std::string_view bytes) const { return !at_end() && bytes.contains(rest_[0]); }

  bool take(std::string_view text) {
    if (!sees(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::string_view take_while(std::string_view bytes, std::size_t most = std::string_view::npos) {
    const std::string_view run = rest_.substr(0, std::min(most, rest_.find_first_not_of(bytes)));
    rest_.remove_prefix(run.size());
    return run;
  }

  // Takes `closer` too, but does not return it.
  std::string_view take_until(char closer) {
    const std::size_t size = rest_.find(closer);
    if (size == std::string_view::npos) refuse(std::string("missing ") + closer);
    const std::string_view inside = rest_.substr(0, size);
    rest_.remove_prefix(size + 1);
    return inside;
  }

  char32_t take_code_point() {
    if (at_end()) refuse("it ends too early");
    const base::CodePoint next = base::first_code_point(rest_);
    if (!next.well_formed && !base::is_surrogate(next.code)) refuse("it is not UTF-8");
    rest_.remove_prefix(next.size);
    return next.code;
  }

 private:
  std::string_view rest_;
};

inline constexpr std::string_view kDigits = "0123456789";

}  // namespace mantlet::pattern
