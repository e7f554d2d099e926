// Which of a client's messages are put to the gate, and as what.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mcp/message.h"

namespace mantlet::api::proxy {

struct Call {
  std::string method;
  // For any method but `tools/call`, the method stands as the tool.
  std::string tool;
  Json arguments;
  // Whether the protocol itself says that it only reads.
  bool only_reads = false;
};

// Whether the method neither acts nor reads content. One that we do not know is taken to.
bool is_housekeeping(std::string_view method);

// What `message` asks for. Params that are no part of that are taken out of it, since a server
// might read `Name` for `name`. Throws mcp::Fault.
std::vector<Call> extract_calls(mcp::Message& message);

}  // namespace mantlet::api::proxy
