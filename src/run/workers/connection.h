#pragma once

#include <optional>
#include <string>

#include "run/workers/poller.h"
#include "run/workers/worker.h"
#include "wire/frames.h"

namespace mantlet::run {

// A worker at work, and the bytes on their way to and from it. Nothing here ever waits.
class Connection {
 public:
  enum class Health {
    Open,
    Closed,
    // It ended with input unread and never spoke, so another worker can safely take its place.
    Stillborn,
  };

  Connection(Worker worker, const Poller& poller, std::uint64_t key, std::size_t max_frame_bytes);

  // Writes what the socket takes now, and keeps the rest for later calls.
  void send(std::string frames);

  bool is_backlogged() const { return !unsent_.empty(); }

  // Reads once, so that no worker can hold up the others.
  Health receive();

  // Throws std::invalid_argument for a malformed frame.
  std::optional<wire::FromGuest> next_message() { return reader_.next(); }

 private:
  Worker worker_;
  Poller::Watch watch_;
  wire::FrameReader<wire::FromGuest> reader_;
  std::string unsent_;
  std::size_t sent_ = 0;
  bool input_was_refused_ = false;
  bool has_spoken_ = false;
};

}  // namespace mantlet::run
