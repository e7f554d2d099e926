// A client of 2025-11-25 or earlier, from its `initialize` on.

#pragma once

#include <atomic>
#include <string>

#include "gateway/gateway.h"
#include "gateway/questions.h"

namespace mantlet::gateway {

// Safe to share between threads.
class LegacySession {
 public:
  // Takes the params of `initialize`. Throws mcp::Fault.
  LegacySession(Gateway& gateway, const Json& params);

  // The client as `channel` reaches it. Both must outlive its use.
  mcp::Peer peer(const Channel& channel);

  // It blocks, and throws mcp::Fault.
  Json answer(const Call& call, const mcp::Message& request);
  void take_response(mcp::Message response) { questions_.take_response(std::move(response)); }

  // Nothing is asked of the client, or announced to it, until it has shown that it is ready.
  void note_ready() { ready_.request_stop(); }
  // As Mailbox::relay.
  void relay(const Channel& channel, const std::stop_token& stop);

 private:
  Json initialize(const Call& call);
  void await_ready(const Channel& channel, const std::stop_token& stop) const;

  Gateway& gateway_;
  std::string version_;
  Json capabilities_;
  std::atomic<std::size_t> log_level_ = 0;
  std::stop_source ready_;
  Questions questions_;
  Mailbox mailbox_;
};

}  // namespace mantlet::gateway
