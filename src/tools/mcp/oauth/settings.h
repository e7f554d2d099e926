#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "document/document.h"
#include "net/url.h"

namespace mantlet::tools::oauth {

using Scopes = std::set<std::string>;

// From and to a list with spaces between.
Scopes to_scopes(std::string_view text);
std::string to_text(const Scopes& scopes);

// Where the sign-ins of one configuration are kept.
struct Home {
  std::string folder;
  // Gives 32 bytes. It may create files, so it is called only when there is something to seal.
  std::function<std::string()> key;
  // The path of `mantlet`.
  std::string program;
  // Those from before a rotation, if this is set.
  std::function<std::vector<std::string>()> previous_keys;
  // The URL of a store that replicas share. Unless it is empty, it takes the folder's place.
  std::string database;
};

struct Settings {
  std::string server_id;
  net::Url server;
  // Empty to register dynamically.
  std::string client_id;
  std::string client_secret;
  // Empty to ask for those that the server names.
  Scopes scopes;
  // Absent to take any free port.
  std::optional<net::Url> redirect;
};

// `oauth` is that key of the server's block. Throws document::Invalid.
Settings read_settings(const std::string& server_id, net::Url server,
                       const std::optional<document::Node>& oauth);

}  // namespace mantlet::tools::oauth
