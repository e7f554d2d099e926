#include "wire/frames.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <stdexcept>

namespace mantlet::wire {
namespace {

constexpr std::size_t kLimit = 100'000;

template <typename Message>
std::string frames_of(const std::vector<Message>& messages) {
  std::string stream;
  for (const Message& message : messages) {
    append_frame(stream, message);
  }
  return stream;
}

// Feeds `stream` to a reader, at most `piece` bytes at a time.
template <typename Message = FromGuest>
std::vector<Message> read_all(std::string_view stream, std::size_t piece = kLimit,
                              std::size_t limit = kLimit) {
  FrameReader<Message> reader(limit);
  std::vector<Message> messages;
  while (!stream.empty()) {
    const std::span<char> space = reader.space();
    const std::size_t count = stream.copy(space.data(), std::min(space.size(), piece));
    reader.commit(count);
    stream.remove_prefix(count);
    while (auto message = reader.next()) {
      messages.push_back(std::move(*message));
    }
  }
  return messages;
}

std::string problem_with(std::string_view stream, std::size_t limit = kLimit) {
  try {
    read_all(stream, kLimit, limit);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "";
}

std::string size_field(std::size_t size) {
  const auto narrow = static_cast<std::uint32_t>(size);
  return {reinterpret_cast<const char*>(&narrow), sizeof narrow};
}

std::string frame_around(const std::string& body) {
  return size_field(body.size()) + body;
}

std::string body_of(const FromGuest& message) {
  return frames_of<FromGuest>({message}).substr(sizeof(std::uint32_t));
}

std::vector<FromGuest> one_of_each_from_the_guest() {
  return {
      Call{.kind = CallKind::Sync, .name = "db.query", .arguments = "[[]]"},
      SetTimer{.delay_ms = 5},
      ClearTimer{.id = 1},
      Print{.level = Level::Warn, .text = std::string("a\0b", 3)},
      ConsoleFull{},
      Idle{.events_taken = 7},
      Returned{.value = "-1"},
      Threw{.name = "Error", .message = "m", .frames = "at f", .origin = 2},
      GaveUp{.reason = GaveUp::Reason::ResultTooLarge, .number = 1ULL << 40},
  };
}

TEST(Frames, FieldsOfEveryTypeArriveAsSent) {
  const Start start{.source = "return 1",
                    .is_module = true,
                    .async_namespaces = {"db", "", "mail"},
                    .now_ms = -5,
                    .seed_high = ~0ULL,
                    .console_bytes = 9};
  const Reply reply{.index = 3, .rejection = {.name = "Error", .message = "m", .code = "C"}};

  const auto messages = read_all<ToGuest>(frames_of<ToGuest>({start, reply}));
  ASSERT_EQ(messages.size(), 2U);
  EXPECT_TRUE(std::get<Start>(messages[0]).fields() == start.fields());
  EXPECT_EQ(std::get<Reply>(messages[1]).index, 3U);
  EXPECT_TRUE(std::get<Reply>(messages[1]).rejection.fields() == reply.rejection.fields());
}

TEST(Frames, MessagesArriveHoweverTheStreamIsCut) {
  std::vector<FromGuest> sent;
  for (const std::size_t size : {0U, 2000U, 5000U, 1U, 60'000U, 4090U}) {
    sent.append_range(one_of_each_from_the_guest());
    sent.emplace_back(Returned{.value = std::string(size, 'x')});
  }
  const std::string stream = frames_of(sent);
  for (const std::size_t piece : {1U, 3U, 7U, 1000U, 4096U, 100'000U}) {
    EXPECT_TRUE(frames_of(read_all(stream, piece)) == stream) << piece;
  }
}

TEST(Frames, AnUnfinishedFrameIsNotAMessage) {
  const std::string frame = frame_around(body_of(Returned{.value = "-1"}));
  for (std::size_t size = 0; size < frame.size(); ++size) {
    EXPECT_TRUE(read_all(frame.substr(0, size)).empty()) << size;
  }
  EXPECT_FALSE(FrameReader<FromGuest>(kLimit).next());
}

TEST(Frames, AnOversizedFrameIsRefusedOnItsSizeAlone) {
  const std::string body = body_of(Returned{.value = "-1"});
  EXPECT_EQ(problem_with(frame_around(body), body.size()), "");
  EXPECT_TRUE(problem_with(size_field(body.size()), body.size() - 1).contains("larger than"));
  EXPECT_TRUE(problem_with(size_field(0xFFFFFFFF)).contains("larger than"));
}

TEST(Frames, ALongStreamOfSmallFramesNeedsNoMoreMemory) {
  const std::string frame = frame_around(body_of(Idle{}));
  FrameReader<FromGuest> reader(kLimit);
  for (int count = 0; count < 10'000; ++count) {
    const std::span<char> space = reader.space();
    ASSERT_LE(space.size(), 8192U);
    reader.commit(frame.copy(space.data(), space.size()));
    ASSERT_TRUE(reader.next());
  }
}

TEST(Frames, AFrameHoldsExactlyItsFields) {
  for (const FromGuest& message : one_of_each_from_the_guest()) {
    const std::string body = body_of(message);
    EXPECT_TRUE(problem_with(frame_around(body + "x")).contains("longer than its fields"));
    for (std::size_t size = 0; size < body.size(); ++size) {
      // The bytes that are missing from the frame do follow it in the stream.
      EXPECT_TRUE(problem_with(size_field(size) + body).contains("past the end")) << size;
    }
  }
}

TEST(Frames, AStringCannotClaimMoreThanItsFrame) {
  const std::string selector = body_of(Returned{}).substr(0, 1);
  EXPECT_TRUE(
      problem_with(frame_around(selector + size_field(0xFFFFFFFF))).contains("past the end"));
}

TEST(Frames, UnknownTypesAndEnumeratorsAreRefused) {
  const std::string unknown(1, std::variant_size_v<FromGuest>);
  EXPECT_TRUE(problem_with(frame_around(unknown)).contains("no known type"));
  const std::string print = body_of(Print{.level = Level::Count});
  EXPECT_TRUE(problem_with(frame_around(print)).contains("out of range"));
}

TEST(Frames, ADamagedStreamIsRefusedOrReadAsItStands) {
  const std::string sound = frames_of(one_of_each_from_the_guest());
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string stream = sound;
    for (int hits = 0; hits <= round % 3; ++hits) {
      const std::size_t at = random() % stream.size();
      stream[at] = static_cast<char>(random());
    }
    try {
      ASSERT_TRUE(stream.starts_with(frames_of(read_all(stream, 1 + random() % 50)))) << round;
    } catch (const std::invalid_argument&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace mantlet::wire
