#include "base/slips.h"

#include <algorithm>
#include <cctype>

namespace mantlet::base {

bool is_close(std::string_view a, std::string_view b) {
  constexpr std::size_t kLongestSlip = 2;
  const auto is_same = [](char x, char y) {
    return std::tolower(static_cast<unsigned char>(x)) ==
           std::tolower(static_cast<unsigned char>(y));
  };
  std::size_t shared = 0;
  for (; !a.empty() && !b.empty() && is_same(a.front(), b.front()); ++shared) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  for (; !a.empty() && !b.empty() && is_same(a.back(), b.back()); ++shared) {
    a.remove_suffix(1);
    b.remove_suffix(1);
  }
  const std::size_t slip = std::max(a.size(), b.size());
  return slip <= kLongestSlip && (slip <= shared || std::ranges::is_permutation(a, b));
}

}  // namespace mantlet::base
