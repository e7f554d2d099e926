// The messages of one client: on stdio all of them, and over HTTP those of a session or, in the
// modern revision, one request.

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "gateway/gateway.h"
#include "gateway/legacy_session.h"

namespace mantlet::gateway {

// Safe to share between threads.
class Conversation {
 public:
  struct Terms {
    // Equal for all conversations of one client.
    std::string client_id;
    bool is_in_code_mode = false;
    // Called when a legacy client has introduced itself, before it is answered. May be null.
    std::function<void(LegacySession&)> on_initialize;
  };
  // It blocks. Returns the response, or nothing if the client has cancelled the request.
  using Work = std::move_only_function<std::optional<mcp::Message>()>;

  Conversation(Gateway& gateway, Terms terms) : gateway_(gateway), terms_(std::move(terms)) {}

  // Takes messages in the order that they came, and does not block. Returns the work of a request,
  // and null for any other. `channel` must outlive that work. Throws mcp::Fault for a request that
  // is refused unread.
  Work accept(mcp::Message message, const api::Caller& caller, const Channel& channel);

  // Null until the client has sent `initialize`.
  LegacySession* session();
  void cancel_all();

 private:
  void take_notification(const mcp::Message& notification);
  LegacySession& session_for(const mcp::Message& request);
  std::stop_token enter(const Json& id);
  std::optional<mcp::Message> answer(const mcp::Message& request, const api::Caller& caller,
                                     const Channel& channel, LegacySession* session,
                                     const std::stop_token& cancelled);

  Gateway& gateway_;
  Terms terms_;
  std::mutex mutex_;
  std::unique_ptr<LegacySession> session_;
  // By the JSON of their ids.
  std::map<std::string, std::stop_source> in_progress_;
};

}  // namespace mantlet::gateway
