// The servers and tools that a person has reviewed, in the format of dvar.lock.json.

#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "document/document.h"

namespace mantlet::lockfile {

// In the order in which they are reported.
enum class Difference {
  UnknownServer,
  Endpoint,
  UnknownTool,
  InputSchema,
  OutputSchema,
  Description,
  Annotations,
  ExtraCapability,
};

// Whether it is one of the MCP methods that stand as a tool's name in an action. A lockfile takes
// them for part of their server.
bool is_mcp_method(std::string_view name);

// Cheap to copy, and safe to share between threads.
class Lockfile {
 public:
  // Throws document::Invalid.
  explicit Lockfile(const document::Node& root);

  const Json& json() const;

  // Every way in which an action's server and tool differ from what is locked.
  std::vector<Difference> differences(const Json& action) const;

  // Null if there is none. `endpoint` may be empty.
  const Json* find_tool(std::string_view server_id, std::string_view name,
                        std::string_view endpoint) const;

 private:
  struct Index;
  std::shared_ptr<const Index> index_;
};

}  // namespace mantlet::lockfile
