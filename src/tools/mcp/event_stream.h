// Server-sent events, as the HTML standard defines them.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "mcp/message.h"

namespace mantlet::tools {

class EventDecoder {
 public:
  explicit EventDecoder(std::size_t max_bytes = mcp::kMaxMessageBytes) : max_bytes_(max_bytes) {}

  // Takes from the front of `bytes`, up to the end of the next `message` event that has data, and
  // returns that data. Returns nothing if they run out first. Throws std::length_error.
  std::optional<std::string> next(std::string_view& bytes);

  // Drops an event that was cut off, to go on with another stream.
  void restart();

  // These two say how a stream is resumed.
  const std::string& last_id() const { return last_id_; }
  std::optional<base::Milliseconds> retry() const { return retry_; }

 private:
  void take_field(std::string_view line);
  std::optional<std::string> end_event();

  std::size_t max_bytes_;
  bool is_first_line_ = true;
  bool follows_carriage_return_ = false;
  std::string line_;
  std::string data_;
  std::string type_;
  std::string id_;
  std::string last_id_;
  std::optional<base::Milliseconds> retry_;
};

}  // namespace mantlet::tools
