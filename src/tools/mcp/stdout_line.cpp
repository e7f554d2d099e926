#include "tools/mcp/stdout_line.h"

#include <format>

namespace mantlet::tools {
namespace {

// The official SDKs write one of these first.
constexpr std::string_view kOpenings[] = {R"({"jsonrpc")", R"({"result")"};

bool looks_like_reply(std::string_view text) {
  const bool is_ours = text.starts_with(R"({"result")") || text.contains(R"("jsonrpc")");
  const std::size_t answer = std::min(text.find(R"("result")"), text.find(R"("error")"));
  return text.starts_with('{') && is_ours && answer <= text.find(R"("method")");
}

// Noise that ends without a line break has the next message on its line.
std::optional<mcp::Message> reply_after_noise(std::string_view text) {
  std::size_t start = std::string_view::npos;
  for (const std::string_view opening : kOpenings) {
    start = std::min(start, text.find(opening));
  }
  if (start == std::string_view::npos) return std::nullopt;
  try {
    mcp::Message message = mcp::Message::parse(text.substr(start));
    if (message.is_response()) return message;
    return std::nullopt;
  } catch (const mcp::Fault&) {
    return std::nullopt;
  }
}

}  // namespace

std::variant<mcp::Message, BrokenReply, Noise> read_stdout_line(
    const mcp::LineSplitter::Line& line) {
  if (line.is_oversized) {
    if (line.id.is_null() && !looks_like_reply(line.text)) return Noise{};
    return BrokenReply{line.id,
                       std::format("It is larger than {} MiB.", mcp::kMaxMessageBytes >> 20)};
  }
  try {
    return mcp::Message::parse(line.text);
  } catch (const mcp::Fault& fault) {
    if (looks_like_reply(line.text)) return BrokenReply{mcp::salvage_id(line.text), fault.what()};
  }
  if (auto reply = reply_after_noise(line.text)) return std::move(*reply);
  return Noise{};
}

}  // namespace mantlet::tools
