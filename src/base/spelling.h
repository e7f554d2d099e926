#pragma once

#include <span>
#include <string_view>

namespace mantlet::base {

// The candidate that `word` was most likely meant to be. There is at least one candidate.
std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace mantlet::base
