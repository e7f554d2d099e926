#include "tools/mcp/oauth/settings.h"

#include <format>
#include <ranges>

#include "tools/reading.h"

namespace mantlet::tools::oauth {
namespace {

using document::Node;

net::Url read_redirect(const Node& node) {
  const auto url = net::Url::parse(node.text());
  const bool is_local = url && (url->host == "127.0.0.1" || url->host == "localhost");
  if (!is_local || url->is_secure || url->port == 80 || url->target.contains('?')) {
    node.fail("Give an address such as http://127.0.0.1:8765/callback, with a port and no query.");
  }
  return *url;
}

Scopes read_scopes(const Node& node) {
  if (node.json().is_string()) return to_scopes(node.text());
  Scopes scopes;
  for (const std::string& text : node.texts()) {
    scopes.merge(to_scopes(text));
  }
  return scopes;
}

}  // namespace

Scopes to_scopes(std::string_view text) {
  Scopes scopes;
  for (const auto word : std::views::split(text, ' ')) {
    if (!word.empty()) scopes.emplace(word.begin(), word.end());
  }
  return scopes;
}

std::string to_text(const Scopes& scopes) {
  return scopes | std::views::join_with(' ') | std::ranges::to<std::string>();
}

Settings read_settings(const std::string& server_id, net::Url server,
                       const std::optional<Node>& oauth) {
  Settings settings{.server_id = server_id, .server = std::move(server)};
  if (!oauth || oauth->json().is_null() || oauth->json().is_bool()) return settings;
  oauth->allow_keys({"clientId", "clientSecret", "scopes", "redirectUri", "callbackPort"});
  settings.client_id = oauth->find("clientId").transform(read_scalar).value_or("");
  if (const auto secret = oauth->find("clientSecret")) {
    if (settings.client_id.empty()) secret->fail("This needs a `clientId`.");
    settings.client_secret = secret->text();
  }
  settings.scopes = oauth->find("scopes").transform(read_scopes).value_or(Scopes());
  settings.redirect = oauth->find("redirectUri").transform(read_redirect);
  if (const auto port = oauth->find("callbackPort")) {
    if (settings.redirect) port->fail("Give either this or `redirectUri`.");
    settings.redirect =
        net::Url::parse(std::format("http://localhost:{}/callback", port->integer(1, 65535)));
  }
  return settings;
}

}  // namespace mantlet::tools::oauth
