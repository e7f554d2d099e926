#include "tools/mcp/oauth/grants.h"

#include <algorithm>
#include <cstdlib>
#include <format>

#include "base/base64.h"
#include "base/text.h"
#include "base/uri.h"
#include "tools/mcp/oauth/answers.h"

namespace mantlet::tools::oauth {
namespace {

constexpr const char* kBasic = "client_secret_basic";
constexpr const char* kPost = "client_secret_post";
constexpr std::int64_t kMaxMarginMs = 60'000;
constexpr double kMaxLifeSeconds = 1e9;

// RFC 8414 makes Basic the default.
std::string method_for_secret(const Authority& authority) {
  return authority.methods.contains(kPost) && !authority.methods.contains(kBasic) ? kPost : kBasic;
}

Answer register_client(const Authority& authority, const std::string& redirect_uri,
                       const Scopes& scopes, const std::stop_token& stop) {
  const bool may_be_public = authority.methods.empty() || authority.methods.contains("none");
  Json client = Json::Object{
      {"client_name", "Mantlet"},
      {"application_type", "native"},
      {"redirect_uris", Json::Array{redirect_uri}},
      {"grant_types", Json::Array{"authorization_code", "refresh_token"}},
      {"response_types", Json::Array{"code"}},
      {"token_endpoint_auth_method", may_be_public ? "none" : method_for_secret(authority)}};
  if (!scopes.empty()) client.set("scope", to_text(scopes));
  return ask({.method = "POST",
              .url = authority.registration_endpoint,
              .headers = {{"Content-Type", "application/json"}},
              .body = client.dump()},
             stop);
}

Answer ask_for_tokens(const Settings& settings, const Registration& client, net::Parameters form) {
  const std::string& secret =
      client.client_id == settings.client_id ? settings.client_secret : client.client_secret;
  net::Headers headers{{"Content-Type", "application/x-www-form-urlencoded"}};
  form.emplace_back("resource", client.resource);
  if (client.method == kBasic) {
    const auto pair = base::percent_encoded(client.client_id) + ':' + base::percent_encoded(secret);
    headers.emplace_back("Authorization", "Basic " + base::to_base64(pair, base::Base64::Standard));
  } else {
    form.emplace_back("client_id", client.client_id);
    if (client.method == kPost) form.emplace_back("client_secret", secret);
  }
  return ask({.method = "POST",
              .url = client.token_endpoint,
              .headers = std::move(headers),
              .body = net::to_query(form)},
             {});
}

// Some servers write the number as a string.
std::int64_t life_ms(const Answer& answer) {
  const Json* given = answer.body.find("expires_in");
  const double seconds = given != nullptr && given->is_number()
                             ? given->as_number()
                             : std::strtod(answer.text("expires_in").c_str(), nullptr);
  return seconds > 0 ? static_cast<std::int64_t>(std::min(seconds, kMaxLifeSeconds) * 1000) : 0;
}

// What the answer leaves out stays as `grant` has it.
Grant updated(Grant grant, Answer answer) {
  const std::string issuer = shown(grant.registration.issuer);
  if (!answer.is_success()) {
    // It may quote the token or the secret that it refuses.
    answer.body.erase("error_description");
    fail(std::format("{} gave no token ({}).", issuer, answer.complaint()));
  }
  grant.access_token = answer.text("access_token");
  const std::string type = base::to_lowercase(answer.text("token_type"));
  if (grant.access_token.empty() || !net::is_header_value(grant.access_token) ||
      (type != "bearer" && !type.empty())) {
    fail(issuer + " answered with something other than a bearer token.");
  }
  if (auto token = answer.text("refresh_token"); !token.empty()) grant.refresh_token = token;
  if (auto scopes = to_scopes(answer.text("scope")); !scopes.empty()) grant.scopes = scopes;
  const std::int64_t life = life_ms(answer);
  grant.expires_at = life == 0 ? 0 : base::wall_time_ms() + life;
  grant.refresh_at = grant.expires_at - std::min(life / 10, kMaxMarginMs);
  return grant;
}

}  // namespace

Registration enrol(const Settings& settings, const Authority& authority,
                   const std::string& redirect_uri, const Scopes& scopes,
                   const std::stop_token& stop) {
  Registration client{
      .issuer = authority.issuer,
      .token_endpoint = authority.token_endpoint,
      .resource = authority.resource,
      .client_id = settings.client_id,
      .method = settings.client_secret.empty() ? "none" : method_for_secret(authority)};
  if (!client.client_id.empty()) return client;

  const std::string remedy = std::format(
      "Register Mantlet there, and give the id as `oauth.clientId` of {}.", settings.server_id);
  if (authority.registration_endpoint.empty()) {
    fail(std::format("{} does not register clients by itself. {}", shown(client.issuer), remedy));
  }
  const Answer answer = register_client(authority, redirect_uri, scopes, stop);
  client.client_id = answer.text("client_id");
  if (!answer.is_success() || client.client_id.empty()) {
    fail(std::format("{} refused to register a client ({}). {}", shown(client.issuer),
                     answer.complaint(), remedy));
  }
  client.client_secret = answer.text("client_secret");
  if (client.client_secret.empty()) return client;
  client.method = answer.text("token_endpoint_auth_method");
  if (client.method.empty()) client.method = method_for_secret(authority);
  return client;
}

Grant redeem(const Settings& settings, const Invitation& invitation, const std::string& code) {
  const net::Parameters form{{"grant_type", "authorization_code"},
                             {"code", code},
                             {"code_verifier", invitation.verifier},
                             {"redirect_uri", invitation.redirect_uri}};
  return updated({invitation.registration, invitation.scopes, invitation.state},
                 ask_for_tokens(settings, invitation.registration, form));
}

std::optional<Grant> refresh(const Settings& settings, const Grant& grant) {
  const net::Parameters form{{"grant_type", "refresh_token"},
                             {"refresh_token", grant.refresh_token}};
  Answer answer = ask_for_tokens(settings, grant.registration, form);
  const std::string error = answer.text("error");
  const bool may_pass = answer.status >= 500 || answer.status == 429 || error.empty() ||
                        error == "temporarily_unavailable" || error == "server_error";
  // A mistake in the configured secret can be put right, and the token is then still good.
  const bool is_mistake = error == "invalid_client" && !settings.client_secret.empty();
  if (!may_pass && !is_mistake) return std::nullopt;
  return updated(grant, std::move(answer));
}

}  // namespace mantlet::tools::oauth
