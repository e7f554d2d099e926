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
  Resources(Directory& directory, const gate::Gate& gate) : directory_(directory), gate_(gate) {}

  Json::Array list(const Call& call);
  Json::Array list_templates(const Call& call);

  // The first server that lists it, or else has a template for it, or else has linked to it, or
  // else the only one with resources. Null if there is none.
  tools::McpServer* find(const std::string& uri, const std::stop_token& stop);

  // Takes the result of a tool or a prompt.
  void note_links(tools::McpServer& server, const Json& result);
  void forget_lists();

 private:
  using Owners = std::map<std::string, tools::McpServer*, std::less<>>;
  struct Lists {
    Owners uris;
    std::vector<std::pair<std::string, tools::McpServer*>> templates;
  };

  tools::McpServer* recall(const std::string& uri);
  void note_link(tools::McpServer& server, const Json& block);

  Directory& directory_;
  const gate::Gate& gate_;
  std::mutex mutex_;
  Lists lists_;
  Owners links_;
};

}  // namespace mantlet::gateway
