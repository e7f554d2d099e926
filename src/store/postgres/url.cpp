#include "store/postgres/url.h"

#include <libpq-fe.h>

#include <algorithm>
#include <memory>

namespace mantlet::store::postgres {
namespace {

constexpr const char* kForm =
    "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any @, /, ? or % in "
    "the password.";

// libpq quotes the part that it could not read, which may be the password.
std::string without_quotation(std::string_view message) {
  if (!message.starts_with("invalid URI query parameter")) {
    message = message.substr(0, message.find('"'));
  }
  return std::string(message.substr(0, message.find_last_not_of(": \n") + 1));
}

// An unencoded @ or / spills the rest of a password into settings that messages show.
bool has_spilled_password(Settings settings) {
  const bool has_port = settings["port"].find_first_not_of("0123456789,") == std::string::npos;
  return !has_port || settings["host"].find('@', 1) != std::string::npos ||
         settings["dbname"].contains('@');
}

}  // namespace

std::expected<Settings, std::string> parse_url(const std::string& url) {
  if (url.contains('\0')) return std::unexpected("The URL has a NUL character.");
  std::unique_ptr<char, decltype(&PQfreemem)> message(nullptr, PQfreemem);
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.c_str(), std::out_ptr(message)), PQconninfoFree);
  if (!options) {
    const std::string cause = without_quotation(message ? message.get() : "out of memory");
    return std::unexpected("The URL cannot be read (" + cause + "). " + kForm);
  }
  Settings settings;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) settings[option->keyword] = option->val;
  }
  if (has_spilled_password(settings)) {
    return std::unexpected(std::string("The URL has a malformed host, port or database. ") + kForm);
  }
  return settings;
}

}  // namespace mantlet::store::postgres
