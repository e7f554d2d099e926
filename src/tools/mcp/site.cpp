#include "tools/mcp/site.h"

#include <poll.h>
#include <unistd.h>

#include <climits>
#include <format>

#include "base/text.h"
#include "telemetry/log.h"

namespace mantlet::tools {

void McpSite::log(std::string_view server_id, std::string_view line) const {
  const std::string whole = base::escape_controls(std::format("[{}] {}", server_id, screen(line)));
  if (wants_line && !wants_line(whole)) return;
  if (telemetry::log_format() == telemetry::LogFormat::Json) {
    return telemetry::log(telemetry::Level::Info, screen(line), {{"mcpServer", server_id}});
  }
  // A pipe that is ready takes this much at once.
  const std::string text = base::to_bounded_utf8(whole, PIPE_BUF - 1) + '\n';
  pollfd errors{STDERR_FILENO, POLLOUT, 0};
  if (::poll(&errors, 1, 0) != 1 || errors.revents != POLLOUT) return;
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace mantlet::tools
