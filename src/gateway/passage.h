// Takes one request through the gate: its decision, its approval, the tool and the output filter.

#pragma once

#include <functional>

#include "gate/gate.h"
#include "gateway/call.h"

namespace mantlet::gateway {

// The JSON-RPC code of a Refusal. It lies outside the range that the protocol keeps for itself.
inline constexpr int kRefused = 403;

// Only in the legacy revisions.
inline constexpr int kResourceNotFound = -32002;

// The gate's no, or not yet, in words for the model.
struct Refusal : mcp::Fault {
  Refusal(const std::string& message, Json details)
      : Fault(kRefused, message, std::move(details)) {}
};

struct Errand {
  // What the client called it.
  std::string name;
  // It is called again after an approval, since the tool may have changed meanwhile.
  std::function<gate::Proposal()> propose;
  // Returns an MCP result.
  std::function<Json(const gate::Permit&)> perform;
};

// Returns the filtered result. Throws Refusal, or mcp::Fault for a server's failure.
Json pass(const gate::Gate& gate, const Call& call, const Errand& errand);

// The client as a server may reach it: what the server sends passes the output filter first.
mcp::Peer behind_filter(const gate::Gate& gate, mcp::Peer peer);

}  // namespace mantlet::gateway
