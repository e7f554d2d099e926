#pragma once

#include <expected>
#include <map>
#include <string>

namespace mantlet::store::postgres {

// By libpq's keywords, such as "host" and "sslmode".
using Settings = std::map<std::string, std::string>;

// Those that the URL gives, or what is wrong with it.
std::expected<Settings, std::string> parse_url(const std::string& url);

}  // namespace mantlet::store::postgres
