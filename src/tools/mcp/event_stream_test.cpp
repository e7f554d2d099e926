#include "tools/mcp/event_stream.h"

#include <gmock/gmock.h>

#include <vector>

namespace mantlet::tools {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> decode(EventDecoder& decoder, std::string_view bytes) {
  std::vector<std::string> events;
  while (auto data = decoder.next(bytes)) {
    events.push_back(std::move(*data));
  }
  return events;
}

TEST(EventDecoder, GivesTheSameEventsWhereverTheStreamIsSplit) {
  const std::string_view stream =
      "\xEF\xBB\xBF"
      "data: one\r\ndata:  two\r\n\r\n"
      ": comment\n\nevent: ping\ndata: no message\n\n"
      "id: 7\nretry: 250\ndata:\n\n"
      "event: message\rretry: soon\rdata:three\r\r";
  for (std::size_t at = 0; at <= stream.size(); ++at) {
    EventDecoder decoder;
    std::vector<std::string> events = decode(decoder, stream.substr(0, at));
    events.append_range(decode(decoder, stream.substr(at)));
    EXPECT_THAT(events, ElementsAre("one\n two", "three")) << at;
    EXPECT_EQ(decoder.last_id(), "7");
    EXPECT_EQ(decoder.retry(), base::Milliseconds(250));
  }
}

TEST(EventDecoder, ResumesAfterTheLastWholeEvent) {
  EventDecoder decoder;
  EXPECT_THAT(decode(decoder, "id: 1\n\nid: 2\ndata: cut\ndata: o"), IsEmpty());
  decoder.restart();
  EXPECT_THAT(decode(decoder, "data: whole\n\n"), ElementsAre("whole"));
  EXPECT_EQ(decoder.last_id(), "1");
}

TEST(EventDecoder, LimitsEachEventAndNotTheStream) {
  EventDecoder decoder(16);
  EXPECT_THAT(decode(decoder, "data: 123456\n\ndata: 123456\n\n"), ElementsAre("123456", "123456"));
  EXPECT_THROW(decode(decoder, "data: 123456\ndata: 123456\n"), std::length_error);
}

}  // namespace
}  // namespace mantlet::tools
