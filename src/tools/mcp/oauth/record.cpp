#include "tools/mcp/oauth/record.h"

namespace mantlet::tools::oauth {
namespace {

// Each `fields` names its type's members once, for both directions.
void fields(Registration& value, auto& each) {
  each("issuer", value.issuer);
  each("tokenEndpoint", value.token_endpoint);
  each("resource", value.resource);
  each("clientId", value.client_id);
  each("clientSecret", value.client_secret);
  each("method", value.method);
}

void fields(Grant& value, auto& each) {
  fields(value.registration, each);
  each("scope", value.scopes);
  each("state", value.state);
  each("accessToken", value.access_token);
  each("refreshToken", value.refresh_token);
  each("refreshAtMs", value.refresh_at);
  each("expiresAtMs", value.expires_at);
}

void fields(Invitation& value, auto& each) {
  fields(value.registration, each);
  each("scope", value.scopes);
  each("authorizationUrl", value.authorization_url);
  each("redirectUri", value.redirect_uri);
  each("link", value.link);
  each("state", value.state);
  each("verifier", value.verifier);
  each("needsIssuer", value.needs_issuer);
  each("expiresAtMs", value.expires_at);
}

struct Writer {
  void operator()(const char* key, const auto& value) { json.set(key, value); }
  void operator()(const char* key, const Scopes& value) { json.set(key, to_text(value)); }

  Json json = Json::Object{};
};

struct Reader {
  void operator()(const char* key, std::string& value) const { value = json.at(key).as_string(); }
  void operator()(const char* key, bool& value) const { value = json.at(key).as_bool(); }
  void operator()(const char* key, Scopes& value) const {
    value = to_scopes(json.at(key).as_string());
  }
  void operator()(const char* key, std::int64_t& value) const {
    value = static_cast<std::int64_t>(json.at(key).as_number());
  }

  const Json& json;
};

template <typename Part>
Json write(std::optional<Part> part) {
  if (!part) return {};
  Writer writer;
  fields(*part, writer);
  return writer.json;
}

template <typename Part>
std::optional<Part> read(const Json& json) {
  if (json.is_null()) return std::nullopt;
  Part part;
  const Reader reader{json};
  fields(part, reader);
  return part;
}

}  // namespace

Record Record::of(const Json& json) {
  return {read<Grant>(json.at("grant")), read<Invitation>(json.at("invitation"))};
}

Json Record::to_json() const {
  return Json::Object{{"grant", write(grant)}, {"invitation", write(invitation)}};
}

}  // namespace mantlet::tools::oauth
