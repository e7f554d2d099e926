// MCP on stdio: one message on each line.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mcp/message.h"

namespace mantlet::mcp {

class LineSplitter {
 public:
  struct Line {
    // Of an oversized one, only the start.
    std::string text;
    bool is_oversized = false;
    // Of an oversized one: its id, which may stand at either end, or null.
    Json id;
  };

  explicit LineSplitter(std::size_t max_bytes = kMaxMessageBytes) : max_bytes_(max_bytes) {}

  // Takes from the front of `bytes`, up to the end of the next line that is not blank. Returns
  // nothing if they run out first.
  std::optional<Line> next(std::string_view& bytes);

 private:
  void append(std::string_view piece);
  Line take();

  std::size_t max_bytes_;
  std::string start_;
  // Empty unless the line is oversized.
  std::string end_;
};

}  // namespace mantlet::mcp
