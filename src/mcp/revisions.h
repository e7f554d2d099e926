// The revisions of MCP. A legacy one opens a session with `initialize`. In the modern one, each
// request says in its `_meta` who is speaking.

#pragma once

#include <array>
#include <string_view>

#include "mantlet/json.h"

namespace mantlet::mcp {

inline constexpr std::string_view kModernRevision = "2026-07-28";
// Newest first.
inline constexpr std::array<std::string_view, 4> kLegacyRevisions{"2025-11-25", "2025-06-18",
                                                                  "2025-03-26", "2024-11-05"};

inline constexpr std::string_view kVersionKey = "io.modelcontextprotocol/protocolVersion";
inline constexpr std::string_view kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";
inline constexpr std::string_view kClientInfoKey = "io.modelcontextprotocol/clientInfo";
inline constexpr std::string_view kServerInfoKey = "io.modelcontextprotocol/serverInfo";
inline constexpr std::string_view kLogLevelKey = "io.modelcontextprotocol/logLevel";
inline constexpr std::string_view kSubscriptionKey = "io.modelcontextprotocol/subscriptionId";

// Mantlet's {name, version}.
Json own_info();

}  // namespace mantlet::mcp
