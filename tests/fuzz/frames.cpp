// The input is a stream of frames, read as if from a worker and as if from the host.

#include "wire/frames.h"

#include <stdexcept>

#include "fuzz.h"

namespace mantlet::fuzz {
namespace {

constexpr std::size_t kMaxFrameBytes = 1 << 16;

struct Reading {
  bool operator==(const Reading&) const = default;

  // Each message, written again.
  std::string frames;
  bool was_refused = false;
};

template <typename Message>
Reading read(const std::vector<std::string_view>& pieces) {
  wire::FrameReader<Message> reader(kMaxFrameBytes);
  Reading reading;
  try {
    for (std::string_view piece : pieces) {
      while (!piece.empty()) {
        const std::span<char> space = reader.space();
        require(!space.empty(), "there is always room for more");
        require(space.size() < 2 * kMaxFrameBytes, "the limit on frames bounds the buffer");
        const std::size_t count = piece.copy(space.data(), space.size());
        reader.commit(count);
        piece.remove_prefix(count);
        while (const std::optional<Message> message = reader.next()) {
          wire::append_frame(reading.frames, *message);
        }
      }
    }
  } catch (const std::invalid_argument&) {
    reading.was_refused = true;
  }
  return reading;
}

template <typename Message>
void check_stream(std::string_view input) {
  const Reading whole = read<Message>({input});
  require(read<Message>(in_pieces(input)) == whole, "messages do not depend on how bytes arrive");
  require(read<Message>({whole.frames}) == Reading{whole.frames}, "messages survive a round trip");

  // Any byte but zero is read as true, which is written as one.
  const auto agrees = [](char written, char given) {
    return written == given || (written == 1 && given != 0);
  };
  require(std::ranges::equal(whole.frames, input.substr(0, whole.frames.size()), agrees),
          "no byte of a frame is skipped or invented");
}

}  // namespace

void exercise(std::string_view input) {
  check_stream<wire::FromGuest>(input);
  check_stream<wire::ToGuest>(input);
}

}  // namespace mantlet::fuzz
