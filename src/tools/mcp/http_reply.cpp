#include "tools/mcp/http_reply.h"

#include "base/text.h"

namespace mantlet::tools {
namespace {

constexpr std::size_t kMaxExcerptBytes = 300;

}  // namespace

bool HttpReply::take(const net::Reply& reply_head, std::string_view piece) try {
  if (piece.empty()) {
    head = reply_head;
    is_stream = is_success() && head.media_type() == "text/event-stream";
    body_.clear();
    events.restart();
  } else if (!is_stream) {
    if (body_.size() + piece.size() > mcp::kMaxMessageBytes) throw std::length_error("body");
    body_ += piece;
  }
  while (is_stream && !response) {
    const std::optional<std::string> data = events.next(piece);
    if (!data) break;
    take_message(*data);
  }
  return !response;
} catch (const std::length_error&) {
  throw bad_reply(std::format("It is larger than {} MiB.", mcp::kMaxMessageBytes >> 20));
}

void HttpReply::finish() {
  if (is_stream) return;
  if (is_success()) {
    if (!body_.empty()) take_message(body_);
    if (!response) throw bad_reply("It does not answer the request.");
    return;
  }
  // A modern server gives its JSON-RPC errors a status of their own.
  try {
    mcp::Message message = mcp::Message::parse(body_);
    const bool is_error = message.kind == mcp::Message::Kind::Error;
    if (is_error && message.id == request_id_) response = std::move(message);
  } catch (const mcp::Fault&) {  // NOLINT(bugprone-empty-catch): the status says enough.
  }
}

void HttpReply::take_message(std::string_view text) {
  std::optional<mcp::Message> message;
  try {
    message = mcp::Message::parse(text);
  } catch (const mcp::Fault& fault) {
    if (!request_id_.is_null()) throw bad_reply(fault.what());
    return;
  }
  if (!message->is_response()) return on_message_(std::move(*message));
  const bool is_ours = message->id == request_id_ || message->id.is_null();
  if (is_ours && !request_id_.is_null()) response = std::move(message);
}

std::string HttpReply::excerpt() const {
  if (head.media_type() == "text/html") return {};
  return base::to_bounded_utf8(body_, kMaxExcerptBytes);
}

Error HttpReply::bad_reply(const std::string& problem) const {
  return server_error(server_id_, "sent a bad reply. " + problem, kMcpBadReply);
}

}  // namespace mantlet::tools
