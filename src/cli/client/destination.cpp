#include "cli/client/destination.h"

#include <cstdlib>
#include <stdexcept>

#include "cli/client/local_server.h"

namespace mantlet::cli {
namespace {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace

std::optional<std::string> token_in_environment() {
  auto token = variable("MANTLET_TOKEN");
  if (token && token->find_first_of(" \t\r\n") != std::string::npos) {
    throw std::invalid_argument("MANTLET_TOKEN holds a space or a line break.");
  }
  return token;
}

std::optional<Client> named_server(const Invocation& invocation) {
  const auto url = variable("MANTLET_URL");
  if (!url || invocation.has("--config") || invocation.has("--state-dir")) return std::nullopt;
  const auto token = token_in_environment();
  if (!token) throw std::invalid_argument("MANTLET_URL is set, so set MANTLET_TOKEN too.");
  return Client({*url, *token});
}

Client any_server(const Invocation& invocation) {
  if (auto named = named_server(invocation)) return std::move(*named);
  const api::Config config = invocation.load_config();
  warn_of_unused_policy(config);
  return Client(provide_local_server(config));
}

}  // namespace mantlet::cli
