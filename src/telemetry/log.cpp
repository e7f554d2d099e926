// INVARIANT: a line is at most PIPE_BUF bytes, which a pipe that is ready takes whole and at once.
// So a reader that has stopped costs lines, and never holds up a request.

#include "telemetry/log.h"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <format>
#include <memory>
#include <mutex>

#include "base/clock.h"
#include "base/text.h"
#include "output/filter.h"

namespace mantlet::telemetry {
namespace {

constexpr std::size_t kMaxFieldBytes = 256;
constexpr int kPatienceMs = 250;

struct Sink {
  std::atomic<LogFormat> format = LogFormat::Text;
  std::atomic<std::shared_ptr<const output::Filter>> scrubber;
  std::atomic<std::uint64_t> dropped = 0;
  std::mutex mutex;
  // Dropped since the last line that was written.
  std::uint64_t unreported = 0;
};

// Never destroyed, since threads may log while the process exits.
Sink& sink() {
  static auto* const kSink = new Sink;
  return *kSink;
}

Json bounded(const Json& field) {
  return field.is_string() ? base::to_bounded_utf8(field.as_string(), kMaxFieldBytes) : field;
}

std::string as_json(Level level, const std::string& message, const Json::Object& fields) {
  Json::Object members{{"time", base::to_timestamp(base::wall_time_ms())},
                       {"level", kLevelNames.at(static_cast<std::size_t>(level))},
                       {"message", message}};
  for (const auto& [name, field] : fields) {
    members.emplace_back(name, bounded(field));
  }
  return Json(std::move(members)).dump();
}

std::string as_text(Level level, const std::string& message, const Json::Object& fields) {
  const std::string_view mark = level == Level::Warn    ? "warning: "
                                : level == Level::Error ? "error: "
                                                        : "";
  std::string line = std::format("mantlet: {}{}", mark, message);
  for (const auto& [name, field] : fields) {
    line += std::format(" {}={}", name, bounded(field).dump());
  }
  return line;
}

std::string line_of(Level level, std::string_view message, const Json::Object& fields) {
  const auto word = log_format() == LogFormat::Json ? as_json : as_text;
  // Escapes make a message longer by a factor that is not known beforehand.
  for (std::size_t room = PIPE_BUF;; room = room * 3 / 4) {
    const std::string shown =
        base::to_bounded_utf8(message, room) + (message.size() > room ? "…" : "");
    std::string line = base::escape_controls(word(level, shown, fields)) + '\n';
    if (line.size() <= PIPE_BUF || room == 0) return line;
  }
}

bool try_to_write(const std::string& line, int patience_ms) {
  pollfd errors{STDERR_FILENO, POLLOUT, 0};
  if (::poll(&errors, 1, patience_ms) != 1 || errors.revents != POLLOUT) return false;
  return ::write(STDERR_FILENO, line.data(), line.size()) > 0;
}

// Returns false if the reader still takes nothing.
bool report_gap(std::uint64_t count) {
  const std::string notice =
      line_of(Level::Warn, "Lines were dropped, since the log was not being read.",
              Json::Object{{"count", count}});
  return try_to_write(notice, 0);
}

}  // namespace

void set_log_format(LogFormat format) {
  sink().format = format;
}

LogFormat log_format() {
  return sink().format;
}

void keep_out_of_log(const std::vector<std::string>& secrets) {
  sink().scrubber =
      std::make_shared<output::Filter>(document::Node::of(Json::Object{}, "output"), secrets);
}

void log(Level level, std::string_view message, const Json::Object& fields) {
  const std::shared_ptr<const output::Filter> scrubber = sink().scrubber;
  log_own_words(level, scrubber ? scrubber->screen(message) : std::string(message), fields);
}

void log_own_words(Level level, std::string_view message, const Json::Object& fields) {
  const std::string line = line_of(level, message, fields);
  Sink& out = sink();
  const std::lock_guard lock(out.mutex);
  if (out.unreported > 0 && report_gap(out.unreported)) out.unreported = 0;
  if (out.unreported == 0 && try_to_write(line, kPatienceMs)) return;
  ++out.unreported;
  ++out.dropped;
}

std::uint64_t dropped_log_lines() {
  return sink().dropped;
}

}  // namespace mantlet::telemetry
