#pragma once

#include <algorithm>

#include "gateway/channel.h"
#include "mcp/log_levels.h"

namespace mantlet::gateway {

using mcp::kLogLevels;

// Throws mcp::Fault.
inline std::size_t read_log_level(const Json& level) {
  const auto* found = std::ranges::find(kLogLevels, level.is_string() ? level.as_string() : "");
  if (found == kLogLevels.end()) {
    throw mcp::Fault(mcp::kInvalidParams, "A log level is one of debug to emergency.");
  }
  return static_cast<std::size_t>(found - kLogLevels.begin());
}

inline void send_log(const Channel& channel, std::size_t least_level, Json params) {
  const auto* level = std::ranges::find(kLogLevels, mcp::text_member(params, "level"));
  if (level == kLogLevels.end() || level < kLogLevels.begin() + least_level) return;
  channel.send(mcp::Message::notification("notifications/message", std::move(params)));
}

}  // namespace mantlet::gateway
