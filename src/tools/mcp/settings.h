// The `mcpServers:` of mantlet.yaml, in the spellings of the common MCP clients.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/clock.h"
#include "document/document.h"
#include "net/client.h"
#include "tools/mcp/credentials.h"
#include "tools/roots.h"

namespace mantlet::tools {

// A server on stdio.
struct McpProgram {
  // It is looked for at each start, so that a missing one stops no other server.
  std::string command;
  std::vector<std::string> args;
  Variables environment;
  std::string working_folder;
  // Each is absent if it is not narrowed.
  std::optional<Paths> read;
  std::optional<Paths> write;
  bool has_network = true;
  bool has_unix_sockets = false;
  // Why it cannot be started, or empty.
  std::string obstacle;
};

// A server on Streamable HTTP.
struct McpEndpoint {
  std::string url;
  // The URL without secrets, for policies, lockfiles and the audit log.
  std::string public_url;
  net::Headers headers;
  // Null if `headers` are all that it is sent.
  std::shared_ptr<Credentials> credentials;
};

struct McpSettings {
  // Null for a server on stdio.
  const McpEndpoint* endpoint() const { return std::get_if<McpEndpoint>(&place); }
  std::string_view transport() const { return endpoint() ? "streamable-http" : "stdio"; }

  std::string id;
  std::variant<McpProgram, McpEndpoint> place;
  bool has_prefix = true;
  // The revision to ask for, or empty to find out.
  std::string protocol;
  // For a reply, or the next sign of progress.
  base::Milliseconds timeout{60'000};
  // `npx` and `uvx` may have to download it first.
  base::Milliseconds start_timeout{120'000};
  std::vector<std::string> disabled_tools;
};

// These throw document::Invalid. Relative paths start at `directory`.
bool is_disabled(const document::Node& server);
McpSettings read_mcp_server(const std::string& id, const document::Node& server,
                            const std::string& directory, const std::vector<std::string>& secrets);
// Stands in for a server whose settings lack something, so that the others still work.
McpSettings unavailable_server(const std::string& id, const document::Node& server,
                               std::string obstacle);
Variables read_env_file(const document::Node& path, const std::string& directory);

}  // namespace mantlet::tools
