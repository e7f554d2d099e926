#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <string>

#include "wire/frames.h"

namespace mantlet::guest {

// The worker's end of its socket. When the host has gone, any of these ends the process.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}

  // Messages wait until the next flush, so that a burst costs one system call.
  void send(const wire::FromGuest& message) { wire::append_frame(unsent_, message); }
  void flush();

  wire::Start await_start();

  // The next Reply or TimerFired among the events. Reports the program idle if it has to wait.
  wire::ToGuest await_event();

  // The reply to a synchronous call. Events that arrive first keep their order.
  wire::Reply await_reply(std::uint32_t index);

 private:
  enum class Wait { Long, Short };

  void receive(Wait expected);
  int polls_worth_making() const;
  void sort_arrivals();

  int socket_;
  std::string unsent_;
  wire::FrameReader<wire::ToGuest> reader_{std::numeric_limits<std::uint32_t>::max()};
  std::deque<wire::ToGuest> events_;
  std::map<std::uint32_t, wire::Reply> replies_;
  std::uint32_t events_taken_ = 0;
  // In a row.
  std::uint32_t slow_replies_ = 0;
};

}  // namespace mantlet::guest
