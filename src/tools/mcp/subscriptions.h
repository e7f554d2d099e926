// What a server is to report by itself: changes to its lists, and to the resources that clients
// have subscribed to. They outlast the server's sessions.

#pragma once

#include <map>
#include <mutex>

#include "tools/mcp/session.h"

namespace mantlet::tools {

// Safe to share between threads.
class Subscriptions {
 public:
  // `on_gap` is called if a list may have changed unheard.
  Subscriptions(const McpSettings& settings, const McpSite& site, std::function<void()> on_gap);
  ~Subscriptions();

  // Moves them all to a new session, or ends them there if it is null.
  void attach(std::shared_ptr<Session> session, const std::stop_token& stop);

  // Blocks, and throws as McpServer does.
  void add(const std::string& uri, const std::stop_token& stop);
  // Undoes one `add`, and returns at once.
  void remove(std::string uri);

 private:
  class Listener;
  struct Resource {
    int subscribers = 0;
    // Null unless the server is modern.
    std::unique_ptr<Listener> listener;
  };

  void listen_to_lists(const std::stop_token& stop);
  void begin(const std::string& uri, Resource& resource, const std::stop_token& stop);
  void end(const std::string& uri);

  const McpSettings& settings_;
  const McpSite& site_;
  std::function<void()> on_gap_;
  // It is held while the server is asked, so that it hears of them in order.
  std::mutex mutex_;
  std::shared_ptr<Session> session_;
  std::unique_ptr<Listener> lists_;
  std::map<std::string, Resource> resources_;
  base::SerialQueue removals_;
};

}  // namespace mantlet::tools
