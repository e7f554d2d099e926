#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mantlet::net {

// An http or https address.
struct Url {
  // Drops any fragment. Refuses credentials, and a host that two parsers might read differently.
  static std::optional<Url> parse(std::string_view text);

  // Where `reference`, such as a Location header, leads from here.
  std::optional<Url> follow(std::string_view reference) const;

  // These leave out a default port.
  std::string authority() const;
  std::string origin() const;
  std::string text() const { return origin() + target; }

  std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
  bool is_loopback() const;

  bool is_secure = false;
  // In lowercase, and without brackets.
  std::string host;
  std::uint16_t port = 0;
  // The path and the query.
  std::string target;
};

using Parameters = std::vector<std::pair<std::string, std::string>>;

// As a query or a form has them.
std::string to_query(const Parameters& parameters);
// Adds to any query that `url` has.
std::string with_query(std::string url, const Parameters& parameters);

}  // namespace mantlet::net
