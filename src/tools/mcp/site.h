#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "lockfile/lockfile.h"
#include "tools/command.h"

namespace mantlet::tools {

// What the MCP servers of one configuration share.
struct McpSite {
  // Writes a line about a server to stderr, unless that would block.
  void log(std::string_view server_id, std::string_view line) const;

  Surroundings surroundings;
  // Keeps some of the hidden files in being.
  std::shared_ptr<const void> open_store;
  // While one of these hidden paths is missing, no server is started that could make it.
  std::vector<std::string> needed_paths;
  // Why no server on stdio may be started, or empty.
  std::string obstacle;
  // Takes the secrets out of what a server has written.
  std::function<std::string(std::string_view)> screen;
  std::optional<lockfile::Lockfile> lockfile;
  // Whether the gate compares calls with that lockfile.
  bool checks_integrity = false;
  // Of tools, of any server.
  std::set<std::string> names_in_policy;
  // Whether a start that fails is logged and tried again. If not, it is the caller's to report.
  bool retries = true;
  // Picks the lines that `log` writes. Null for all.
  std::function<bool(const std::string& line)> wants_line;
};

}  // namespace mantlet::tools
