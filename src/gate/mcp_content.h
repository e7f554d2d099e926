// The way back through the gate for what MCP servers send. It keeps the protocol's shape.

#pragma once

#include <optional>

#include "gate/gate.h"

namespace mantlet::gate {

// Concludes a call, and redacts its `result` in place. One with `isError` counts as a failure.
// `outcome` gives the duration and the recipient.
Delivery conclude_mcp(const Gate& gate, const Permit& permit, Json& result, Outcome outcome);

// The same filtering, for a result that is reshaped before its call is concluded.
Delivery preview_mcp(const Gate& gate, const Permit& permit, Json& result);

// An error's message as it may be shown. It may be JSON.
std::string screen_mcp(const Gate& gate, std::string_view message);

// A definition, a notification or a question as it may be shown, or nothing if it is withheld.
std::optional<Json> inspect_mcp(const Gate& gate, Json body);

}  // namespace mantlet::gate
