// Brings the changes that servers announce to the clients that asked for them.

#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "gateway/channel.h"
#include "tools/mcp/server.h"

namespace mantlet::gateway {

class Mailbox;

// Safe to share between threads.
class Notices {
 public:
  explicit Notices(const gate::Gate& gate) : gate_(gate) {}

  // Never waits for a client.
  void post(const tools::McpServer& server, const std::string& method, const Json& params);
  // Ends every `relay`, now and from now on.
  void close() { closed_.request_stop(); }

 private:
  friend class Mailbox;

  const gate::Gate& gate_;
  std::stop_source closed_;
  // It guards the mailboxes' contents too.
  std::mutex mutex_;
  std::set<Mailbox*> mailboxes_;
};

// What one client has asked to hear, and has yet to be told.
class Mailbox {
 public:
  static constexpr std::size_t kMaxWatches = 1000;

  struct Watch {
    const tools::McpServer* server = nullptr;
    tools::McpServer::Subscription subscription;
  };

  // `lists` are the methods of the list changes that it wants.
  Mailbox(Notices& notices, std::set<std::string> lists);
  Mailbox(const Mailbox&) = delete;
  ~Mailbox();

  // Throws mcp::Fault if it has too many.
  void watch(const std::string& uri, Watch watch);
  void unwatch(const std::string& uri);

  // Sends what comes, until the client hangs up or `stop` fires. `subscription_id` may be null.
  void relay(const Channel& channel, const Json& subscription_id, const std::stop_token& stop);

 private:
  friend class Notices;
  struct Notice {
    bool operator==(const Notice&) const = default;
    std::string method;
    // Empty for a list's change.
    std::string uri;
  };

  bool wants(const tools::McpServer& server, const Notice& notice) const;
  std::optional<Notice> next(const std::stop_token& stop);

  Notices& notices_;
  std::set<std::string> lists_;
  std::map<std::string, Watch> watches_;
  std::deque<Notice> waiting_;
  std::condition_variable_any arrived_;
};

}  // namespace mantlet::gateway
