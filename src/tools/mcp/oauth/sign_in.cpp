#include "tools/mcp/oauth/sign_in.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <format>
#include <thread>

#include "base/base64.h"
#include "base/crypto.h"
#include "base/text.h"
#include "tools/mcp/oauth/answers.h"
#include "tools/mcp/oauth/grants.h"

namespace mantlet::tools::oauth {
namespace {

using namespace std::chrono_literals;

constexpr base::Milliseconds kInvitationLife = 30min;
constexpr auto kTimeToFreePort = 2s;
constexpr auto kProbeTimeout = 20s;

std::string random_word() {
  return base::to_base64(base::random_bytes(32), base::Base64::Url);
}

std::uint16_t port_of(const base::Descriptor& listener) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  ::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

Scopes scopes_for(const Settings& settings, const Authority& authority, const Challenge& challenge,
                  const Record& record) {
  Scopes scopes = settings.scopes;
  if (scopes.empty() || challenge.error == "insufficient_scope")
    scopes.insert_range(challenge.scopes);
  if (scopes.empty()) scopes = authority.resource_scopes;
  const auto keep_earlier = [&](const auto& earlier) {
    if (earlier && earlier->registration.issuer == authority.issuer)
      scopes.insert_range(earlier->scopes);
  };
  keep_earlier(record.grant);
  keep_earlier(record.invitation);
  // Alone, it would take the place of the server's default scopes.
  if (authority.offers_offline_access && !scopes.empty()) scopes.insert("offline_access");
  return scopes;
}

// An MCP server that names another issuer would otherwise be sent the configured secret.
void check_client_stays(const Settings& settings, const Authority& authority,
                        const Record& record) {
  if (!record.grant || settings.client_id.starts_with("https://")) return;
  const Registration& earlier = record.grant->registration;
  if (earlier.client_id != settings.client_id || earlier.issuer == authority.issuer) return;
  fail(std::format(
      "{0} now names {1} as its authorisation server, but its `oauth.clientId` belongs to {2}. If "
      "that is right, run `mantlet mcp logout {0}` first.",
      settings.server_id, shown(authority.issuer), shown(earlier.issuer)));
}

std::string authorization_url(const Authority& authority, const Invitation& invitation) {
  const std::string digest = base::sha256(invitation.verifier);
  net::Parameters query{{"response_type", "code"},
                        {"client_id", invitation.registration.client_id},
                        {"redirect_uri", invitation.redirect_uri},
                        {"state", invitation.state},
                        {"code_challenge", base::to_base64(digest, base::Base64::Url)},
                        {"code_challenge_method", "S256"},
                        {"resource", authority.resource}};
  if (!invitation.scopes.empty()) query.emplace_back("scope", to_text(invitation.scopes));
  // OpenID Connect ignores the scope without it.
  if (invitation.scopes.contains("offline_access")) query.emplace_back("prompt", "consent");
  return net::with_query(authority.authorization_endpoint, query);
}

// The issuer comes first, since an impostor's error is not to be shown (RFC 9207).
std::string code_in(const net::Parameters& query, const Invitation& invitation) {
  const std::string& expected = invitation.registration.issuer;
  const auto issuer = net::find_header(query, "iss");
  if (issuer ? *issuer != expected : invitation.needs_issuer) {
    fail(std::format("The browser's answer does not name {} as its issuer.", shown(expected)));
  }
  if (const auto error = net::find_header(query, "error")) {
    const auto reason = net::find_header(query, "error_description");
    fail(std::format("The sign-in was refused: {}{}", shown(*error),
                     reason ? " (" + shown(*reason) + ")." : "."));
  }
  const auto code = net::find_header(query, "code");
  if (!code) fail("The browser's answer has no code.");
  return std::string(*code);
}

}  // namespace

base::Descriptor listen_on(std::uint16_t port) {
  base::Descriptor listener(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int yes = 1;
  ::setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(listener.get(), SOMAXCONN) != 0) {
    return {};
  }
  return listener;
}

SignIn::SignIn(Settings settings, Home home)
    : settings_(std::move(settings)), home_(std::move(home)), vault_(home_, settings_) {}

Challenge SignIn::probe(const net::Headers& headers, const std::stop_token& stop) const {
  // Unlike `initialize`, this leaves no session behind.
  net::Request request{.method = "POST",
                       .url = settings_.server.text(),
                       .headers = headers,
                       .body = R"({"jsonrpc":"2.0","id":1,"method":"ping"})",
                       .deadline = base::now() + kProbeTimeout};
  request.headers.emplace_back("Content-Type", "application/json");
  request.headers.emplace_back("Accept", "application/json, text/event-stream");
  try {
    const auto head_only = [](const net::Reply&, std::string_view) { return false; };
    const net::Reply reply = net::Client().stream(request, head_only, stop);
    return Challenge::parse(reply.header("WWW-Authenticate").value_or(""));
  } catch (const net::Failure& failure) {
    fail(failure.what());
  }
}

base::Descriptor SignIn::open_listener(const Vault::Lock& lock, Record& record) const {
  const std::uint16_t port = settings_.redirect ? settings_.redirect->port : 0;
  base::Descriptor listener = listen_on(port);
  if (!listener && record.invitation) {
    // Whoever waits for it then gives up the port.
    record.invitation.reset();
    vault_.save(lock, record);
    for (const auto end = base::now() + kTimeToFreePort; !listener && base::now() < end;) {
      std::this_thread::sleep_for(20ms);
      listener = listen_on(port);
    }
  }
  if (!listener) fail(std::format("Cannot listen on 127.0.0.1:{} for the browser's return.", port));
  return listener;
}

SignIn::Begun SignIn::begin(const Vault::Lock& lock, const Challenge& challenge, Scopes more,
                            const std::stop_token& stop) const {
  const Authority authority = discover(settings_, challenge, stop);
  Record record = vault_.load();
  check_client_stays(settings_, authority, record);
  more.merge(scopes_for(settings_, authority, challenge, record));

  base::Descriptor listener = open_listener(lock, record);
  const std::string origin = std::format("http://127.0.0.1:{}", port_of(listener));
  const std::string redirect =
      settings_.redirect ? settings_.redirect->text() : origin + "/callback";
  Invitation invitation{.registration = enrol(settings_, authority, redirect, more, stop),
                        .scopes = std::move(more),
                        .redirect_uri = redirect,
                        .link = origin + "/sign-in/" + base::to_hex(base::random_bytes(12)),
                        .state = random_word(),
                        .verifier = random_word(),
                        .needs_issuer = authority.names_itself,
                        .expires_at = base::wall_time_ms() + kInvitationLife.count()};
  invitation.authorization_url = authorization_url(authority, invitation);
  record.invitation = invitation;
  vault_.save(lock, record);
  return {std::move(invitation), std::move(listener)};
}

bool SignIn::finish(const net::Parameters& query) const {
  const Vault::Lock lock = vault_.lock({});
  Record record = vault_.load();
  const std::string_view state = net::find_header(query, "state").value_or("");
  if (!record.invitation || !base::equal_secrets(record.invitation->state, state) ||
      record.invitation->expires_at < base::wall_time_ms()) {
    return false;
  }
  // It is used up, whatever comes of it.
  const Invitation invitation = *std::exchange(record.invitation, std::nullopt);
  vault_.save(lock, record);
  record.grant = redeem(settings_, invitation, code_in(query, invitation));
  vault_.save(lock, record);
  return true;
}

bool SignIn::came_of(const Invitation& invitation) const {
  // Another process may be in the middle of `finish`.
  const Vault::Lock lock = vault_.lock({});
  const auto grant = vault_.load().grant;
  return grant && grant->state == invitation.state;
}

bool SignIn::forget() const {
  const Record record = vault_.load();
  if (record.grant || record.invitation) vault_.save(vault_.lock({}), {});
  return record.grant.has_value();
}

}  // namespace mantlet::tools::oauth
