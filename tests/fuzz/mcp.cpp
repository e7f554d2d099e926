// The input is what a peer writes on stdio: a message on each line.

#include <algorithm>
#include <map>

#include "base/text.h"
#include "fuzz.h"
#include "mcp/headers.h"
#include "mcp/lines.h"
#include "mcp/revisions.h"

namespace mantlet::fuzz {
namespace {

using mcp::Message;
using Line = mcp::LineSplitter::Line;

constexpr std::size_t kMaxLineBytes = 2000;

std::vector<Line> lines_of(const std::vector<std::string_view>& pieces) {
  mcp::LineSplitter splitter(kMaxLineBytes);
  std::vector<Line> lines;
  for (std::string_view piece : pieces) {
    while (std::optional<Line> line = splitter.next(piece)) {
      lines.push_back(std::move(*line));
    }
  }
  return lines;
}

bool is_same_line(const Line& a, const Line& b) {
  return a.text == b.text && a.is_oversized == b.is_oversized && a.id == b.id;
}

// A refusal with the wrong id would fail another request, and one with none leaves its own waiting.
void check_salvage(std::string_view text, const Message& message) {
  require(mcp::salvage_id(text) == message.id, "a message's id can be salvaged");
  const Json of_start = mcp::salvage_id(text.substr(0, pick(text, text.size())));
  require(of_start.is_null() || of_start == message.id, "no other id is taken from its start");

  Message large = Message::result(7, Json::Object{});
  const std::string filler = message.body.dump();
  std::string padding;
  while (padding.size() <= kMaxLineBytes) {
    padding += filler;
  }
  large.body.set("padding", padding);
  require(lines_of({large.dump(), "\n"}).at(0).id == 7, "an oversized message keeps its id");
}

// The request brings its own tool's schema, as `inputSchema`.
void check_headers(const Message& request) {
  const auto mirrored = unless<std::invalid_argument>(
      [&] { return mcp::mirrored_arguments(mcp::member(request.body, "inputSchema")); });
  if (!mirrored) return;

  const std::map<std::string, std::string> sent(std::from_range, mcp::mirror(request, *mirrored));
  for (const auto& [name, value] : sent) {
    require(base::is_header_name(name) && base::is_ascii(value) &&
                base::escape_controls(value) == value,
            "a peer's text stays within its header");
  }
  const auto header = [&](std::string_view name) -> std::optional<std::string_view> {
    if (name == mcp::kVersionHeader) return mcp::kModernRevision;
    const auto found = sent.find(std::string(name));
    if (found == sent.end()) return std::nullopt;
    return found->second;
  };
  mcp::check_argument_headers(mcp::member(request.body, "arguments"), *mirrored, header);
  Message modern = request;
  mcp::set_meta(modern.body, mcp::kVersionKey, mcp::kModernRevision);
  mcp::check_standard_headers(modern, header);
}

void check_message(std::string_view text) {
  std::optional<Message> message = unless<mcp::Fault>([&] { return Message::parse(text); });
  if (!message) {
    const mcp::Fault fault(mcp::kParseError, "refused");
    Message::parse(Message::error(mcp::salvage_id(text), fault).dump());
    return;
  }

  const std::string written = message->dump();
  require(!written.contains('\n'), "a message is written on one line");
  const Message again = Message::parse(written);
  require(again.kind == message->kind && again.dump() == written, "what is passed on was judged");

  if (message->kind != Message::Kind::Error) check_salvage(text, *message);
  if (message->kind == Message::Kind::Request) check_headers(*message);
  if (message->is_response()) unless<mcp::Fault>([&] { return message->take_result(); });
}

}  // namespace

void exercise(std::string_view input) {
  const std::vector<Line> lines = lines_of({input});
  require(std::ranges::equal(lines, lines_of(in_pieces(input)), is_same_line),
          "lines do not depend on how bytes arrive");
  for (const Line& line : lines) {
    if (!line.is_oversized) check_message(line.text);
  }
  // As the body of an HTTP request, where a message may have several lines.
  if (lines.size() != 1 || lines[0].is_oversized) check_message(input);
}

}  // namespace mantlet::fuzz
