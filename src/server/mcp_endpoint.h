// The gateway over Streamable HTTP.

#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "gateway/conversation.h"
#include "server/request.h"
#include "server/response.h"

namespace mantlet::server {

// Its functions are handlers.
class McpEndpoint {
 public:
  explicit McpEndpoint(gateway::Gateway& gateway) : gateway_(gateway) {}

  void post(Request& request, Response& response);
  // These two are for a legacy client's session.
  void listen(Request& request, Response& response);
  void end_session(Request& request, Response& response);

 private:
  struct Session {
    Session(gateway::Gateway& gateway, gateway::Conversation::Terms terms)
        : conversation(gateway, std::move(terms)) {}

    gateway::Conversation conversation;
    std::stop_source ended;
    base::Instant used_at = base::now();
  };

  std::shared_ptr<Session> new_session(const Request& request, std::string client_id);
  std::shared_ptr<Session> find_session(const Request& request);
  void keep(const Request& request, const std::string& id, std::shared_ptr<Session> session);

  gateway::Gateway& gateway_;
  std::mutex mutex_;
  // By token, and then by id.
  std::map<std::string, std::map<std::string, std::shared_ptr<Session>, std::less<>>> sessions_;
};

}  // namespace mantlet::server
