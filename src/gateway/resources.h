// Which resources the gateway offers, and which server has each. URIs keep their spelling, since
// results and other resources refer to them.

#pragma once

#include <map>
#include <mutex>
#include <string>

#include "gateway/directory.h"

namespace mantlet::gateway {

// Safe to share between threads. Its functions block.
class Resources {
 public:
  explicit Resources(Directory& directory) : directory_(directory) {}

  Json::Array list(const Call& call);
  Json::Array list_templates(const Call& call);

  // The only server with resources, or the first that lists it, or else has a template for it, or
  // else has linked to it. Null if there is none.
  tools::McpServer* find(const std::string& uri, const std::stop_token& stop);

  // Takes the result of a tool or a prompt.
  void note_links(tools::McpServer& server, const Json& result);
  void forget_lists();

 private:
  using Owners = std::map<std::string, tools::McpServer*, std::less<>>;
  using Listings = std::vector<Directory::Listing>;

  // These two ask the servers, and note whose each is.
  Listings list_uris(const std::stop_token& stop);
  Listings list_patterns(const std::stop_token& stop);
  tools::McpServer* recall(const std::string& uri);
  void note_link(tools::McpServer& server, const Json& block);

  Directory& directory_;
  std::mutex mutex_;
  Owners uris_;
  std::vector<std::pair<std::string, tools::McpServer*>> templates_;
  // Until then, a URI that is in neither is no reason to ask again.
  base::Instant fresh_until_;
  std::uint64_t times_forgotten_ = 0;
  Owners links_;
};

}  // namespace mantlet::gateway
