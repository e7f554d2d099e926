// A request of 2026-07-28, which stands by itself.

#pragma once

#include "gateway/channel.h"
#include "gateway/gateway.h"

namespace mantlet::gateway {

// Whether it claims to be one, in its body or in a header. `header` may be null.
bool is_modern(const mcp::Message& message, const mcp::HeaderLookup& header);

// Checks its `_meta` and its headers. Throws mcp::Fault.
void check_envelope(const mcp::Message& request, const mcp::HeaderLookup& header);

// It blocks, and throws mcp::Fault.
Json answer_modern(Gateway& gateway, Call call, const mcp::Message& request,
                   const Channel& channel);

}  // namespace mantlet::gateway
