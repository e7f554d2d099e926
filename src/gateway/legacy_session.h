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

  Mailbox& mailbox() { return mailbox_; }

 private:
  Json initialize(const Call& call);

  Gateway& gateway_;
  std::string version_;
  Json capabilities_;
  std::atomic<std::size_t> log_level_ = 0;
  Questions questions_;
  Mailbox mailbox_;
};

}  // namespace mantlet::gateway
