#include "server/target.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "base/text.h"

namespace mantlet::server {

std::string_view path_of(std::string_view target) {
  return target.substr(0, target.find('?'));
}

Parameters query_of(std::string_view target) {
  std::string query(target.substr(std::min(path_of(target).size() + 1, target.size())));
  std::ranges::replace(query, '+', ' ');
  Parameters parameters;
  for (const auto part : std::views::split(query, '&')) {
    const std::string_view pair(part);
    if (pair.empty()) continue;
    const std::string_view name = pair.substr(0, pair.find('='));
    const std::string_view text = pair.substr(std::min(name.size() + 1, pair.size()));
    const auto [entry, is_new] = parameters.emplace(percent_decoded(name), percent_decoded(text));
    if (!is_new) throw std::invalid_argument("The query has " + entry->first + " twice.");
  }
  return parameters;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) {
        throw std::invalid_argument("The URL has a % without two hexadecimal digits.");
      }
      at += 2;
    }
    decoded += static_cast<char>(byte);
  }
  if (decoded.contains('\0') || !base::is_utf8(decoded)) {
    throw std::invalid_argument("The URL holds a NUL, or is not UTF-8.");
  }
  return decoded;
}

}  // namespace mantlet::server
