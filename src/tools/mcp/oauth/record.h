// All that is kept for one server. docs/formats.md describes it. Times are milliseconds since 1970.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "mantlet/json.h"
#include "tools/mcp/oauth/settings.h"

namespace mantlet::tools::oauth {

// Mantlet, as one authorisation server knows it.
struct Registration {
  std::string issuer;
  std::string token_endpoint;
  std::string resource;
  std::string client_id;
  // Of a dynamic registration. One from the configuration is never stored.
  std::string client_secret;
  // "none", "client_secret_basic" or "client_secret_post".
  std::string method;
};

struct Grant {
  Registration registration;
  Scopes scopes;
  // Of the invitation that it came of.
  std::string state;
  // Each is empty if there is none, or it has been refused.
  std::string access_token;
  std::string refresh_token;
  // 0 if the token's life is unknown.
  std::int64_t refresh_at = 0;
  std::int64_t expires_at = 0;
};

// A sign-in that waits for its person.
struct Invitation {
  Registration registration;
  Scopes scopes;
  std::string authorization_url;
  std::string redirect_uri;
  // On the same port. It leads to the authorisation URL, but holds nothing of the configuration,
  // so it can be shown to anyone who may sign in, and no redaction breaks it.
  std::string link;
  std::string state;
  std::string verifier;
  bool needs_issuer = false;
  std::int64_t expires_at = 0;
};

struct Record {
  static Record of(const Json& json);
  Json to_json() const;

  std::optional<Grant> grant;
  std::optional<Invitation> invitation;
};

}  // namespace mantlet::tools::oauth
