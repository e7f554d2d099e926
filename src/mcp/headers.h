// The HTTP headers that repeat parts of a request in the modern revision.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mcp/message.h"

namespace mantlet::mcp {

inline constexpr std::string_view kVersionHeader = "MCP-Protocol-Version";
inline constexpr std::string_view kSessionHeader = "Mcp-Session-Id";

// An argument that its schema marks with `x-mcp-header`.
struct MirroredArgument {
  std::string header;
  std::vector<std::string> path;
};

// Throws std::invalid_argument for a mark that the specification forbids.
std::vector<MirroredArgument> mirrored_arguments(const Json& input_schema);

// `Mcp-Method`, `Mcp-Name` and each `Mcp-Param-`, encoded.
std::vector<std::pair<std::string, std::string>> mirror(
    const Message& request, const std::vector<MirroredArgument>& arguments);

using HeaderLookup = std::function<std::optional<std::string_view>(std::string_view name)>;

// These throw a Fault with kHeaderMismatch.
void check_standard_headers(const Message& request, const HeaderLookup& header);
void check_argument_headers(const Json& arguments, const std::vector<MirroredArgument>& mirrored,
                            const HeaderLookup& header);

}  // namespace mantlet::mcp
