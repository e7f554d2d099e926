// Finds who signs people in for an MCP server: RFC 9728, and then RFC 8414 or OpenID's discovery.

#pragma once

#include <stop_token>
#include <string>

#include "tools/mcp/oauth/challenge.h"
#include "tools/mcp/oauth/settings.h"

namespace mantlet::tools::oauth {

struct Authority {
  std::string issuer;
  std::string authorization_endpoint;
  std::string token_endpoint;
  // Empty if it registers no clients.
  std::string registration_endpoint;
  // How a client may prove itself.
  std::set<std::string> methods;
  // Whether it promises `iss` in its redirects.
  bool names_itself = false;
  bool offers_offline_access = false;

  // What it calls the MCP server, and the scopes that the server lists.
  std::string resource;
  Scopes resource_scopes;
};

// Throws Error.
Authority discover(const Settings& settings, const Challenge& challenge,
                   const std::stop_token& stop);

}  // namespace mantlet::tools::oauth
