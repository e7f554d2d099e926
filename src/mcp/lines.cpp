#include "mcp/lines.h"

#include <utility>

#include "base/text.h"

namespace mantlet::mcp {
namespace {

constexpr std::size_t kKeptBytes = 1024;

// The official TypeScript SDK writes the id last.
Json id_at_end(std::string_view end) {
  const std::size_t key = end.rfind(R"("id")");
  if (key == std::string_view::npos) return {};
  try {
    return salvage_id(Json::parse_exact('{' + std::string(end.substr(key))).dump());
  } catch (const std::invalid_argument&) {
    return {};
  }
}

}  // namespace

std::optional<LineSplitter::Line> LineSplitter::next(std::string_view& bytes) {
  while (!bytes.empty()) {
    const std::size_t end = bytes.find('\n');
    append(bytes.substr(0, end));
    bytes.remove_prefix(end == std::string_view::npos ? bytes.size() : end + 1);
    if (end == std::string_view::npos) break;
    Line line = take();
    if (line.is_oversized || line.text.find_first_not_of(" \t\r") != std::string::npos) return line;
  }
  return std::nullopt;
}

void LineSplitter::append(std::string_view piece) {
  if (end_.empty()) {
    start_ += piece;
    if (start_.size() <= max_bytes_) return;
    end_ = std::exchange(start_, start_.substr(0, kKeptBytes));
  } else {
    end_ += piece;
  }
  if (end_.size() > kKeptBytes) end_ = end_.substr(end_.size() - kKeptBytes);
}

LineSplitter::Line LineSplitter::take() {
  Line line{.text = std::exchange(start_, {}), .is_oversized = !end_.empty()};
  if (!line.is_oversized) return line;
  // The start may have been cut within a character.
  line.id = salvage_id(base::to_bounded_utf8(line.text, kKeptBytes));
  if (line.id.is_null()) line.id = id_at_end(end_);
  end_.clear();
  return line;
}

}  // namespace mantlet::mcp
