// The input is a stream of server-sent events, as an MCP server replies with over HTTP.

#include <ranges>
#include <stdexcept>

#include "fuzz.h"
#include "tools/mcp/event_stream.h"

namespace mantlet::fuzz {
namespace {

constexpr std::size_t kMaxEventBytes = 500;

struct Reading {
  bool operator==(const Reading&) const = default;

  std::vector<std::string> events;
  bool was_refused = false;
  std::string last_id;
  std::optional<base::Milliseconds> retry;
};

Reading read(tools::EventDecoder& decoder, const std::vector<std::string_view>& pieces) {
  Reading reading;
  try {
    for (std::string_view piece : pieces) {
      while (std::optional<std::string> data = decoder.next(piece)) {
        reading.events.push_back(std::move(*data));
      }
      require(piece.empty(), "every byte is taken");
    }
  } catch (const std::length_error&) {
    reading.was_refused = true;
  }
  reading.last_id = decoder.last_id();
  reading.retry = decoder.retry();
  return reading;
}

std::string as_event(std::string_view data) {
  std::string event;
  for (const auto line : std::views::split(data, '\n')) {
    event.append("data: ").append_range(line) += '\n';
  }
  return event + '\n';
}

}  // namespace

void exercise(std::string_view input) {
  tools::EventDecoder at_once(kMaxEventBytes);
  tools::EventDecoder bit_by_bit(kMaxEventBytes);
  const Reading whole = read(at_once, {input});
  require(read(bit_by_bit, in_pieces(input)) == whole, "events do not depend on how bytes arrive");
  require(whole.last_id.find_first_of(std::string_view("\r\n\0", 3)) == std::string::npos,
          "the last id stays within the header that repeats it");

  at_once.restart();
  require(read(at_once, {"data: next\n\n"}).events == std::vector<std::string>{"next"},
          "nothing of a broken stream gets into the next");

  for (const std::string& data : whole.events) {
    require(data.size() <= kMaxEventBytes, "no event is over the limit");
    tools::EventDecoder decoder;
    require(read(decoder, {as_event(data)}).events == std::vector{data},
            "an event survives a round trip");
  }
}

}  // namespace mantlet::fuzz
