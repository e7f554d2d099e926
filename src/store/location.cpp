#include "store/location.h"

#include <algorithm>
#include <array>

#include "store/postgres/url.h"

namespace mantlet::store {

bool is_database_url(std::string_view location) {
  return location.starts_with("postgresql://") || location.starts_with("postgres://");
}

// An SDK may have put a folder in front, and a folder may be called `user=kim`.
bool is_meant_for_postgres(std::string_view location) {
  constexpr auto kSigns = std::to_array<std::string_view>(
      {"postgres:/", "postgresql:/", " host=", " port=", " dbname=", " user=", " password="});
  return std::ranges::any_of(kSigns, [&](auto sign) { return location.contains(sign); });
}

std::optional<std::string> mistake_in_url(const std::string& url) {
  if (url.find_first_of("\r\n") != std::string::npos) return "The URL holds a line break.";
  const auto settings = postgres::parse_url(url);
  return settings ? std::nullopt : std::optional(settings.error());
}

std::string displayed(const std::string& location) {
  if (!is_database_url(location)) return location;
  auto settings = postgres::parse_url(location).value_or(postgres::Settings());
  std::string text = "postgresql://";
  if (settings.contains("user")) text += settings["user"] + '@';
  text += settings["host"];
  if (settings.contains("port")) text += ':' + settings["port"];
  return text + '/' + settings["dbname"];
}

std::string password_in(const std::string& location) {
  if (!is_database_url(location)) return {};
  return postgres::parse_url(location).value_or(postgres::Settings())["password"];
}

}  // namespace mantlet::store
