// A frame is its size in four bytes, a byte that selects the message, and the message's fields.

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "wire/messages.h"

namespace mantlet::wire {

void append_frame(std::string& out, const ToGuest& message);
void append_frame(std::string& out, const FromGuest& message);

// Cuts a stream of bytes into messages, either ToGuest or FromGuest.
template <typename Message>
class FrameReader {
 public:
  explicit FrameReader(std::size_t max_frame_bytes) : max_frame_bytes_(max_frame_bytes) {}

  // Where to put the next bytes of the stream. `commit` then says how many came.
  std::span<char> space();
  void commit(std::size_t count) { end_ += count; }

  // The next whole message, if one has arrived. Throws std::invalid_argument for a malformed
  // frame, and for an oversized one as soon as its size is known.
  std::optional<Message> next();

 private:
  std::size_t max_frame_bytes_;
  std::unique_ptr<char[]> buffer_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  // The size of the incomplete frame at `begin_`, once it is known to be within the limit.
  std::size_t awaited_ = 0;
};

}  // namespace mantlet::wire
