#include "guest/js/channel.h"

#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>

namespace mantlet::guest {
namespace {

// Waking a sleeping core costs more than most host functions take, so a worker looks for its reply
// this many times, about 50 µs in all, before it sleeps.
constexpr int kPollsBeforeSleeping = 60;
// Replies that wait for a disk or a network never come that soon. After a few, it only tries now
// and then.
constexpr std::uint32_t kSlowRepliesBeforeResting = 3;
constexpr std::uint32_t kSlowRepliesBetweenTries = 64;

}  // namespace

void Channel::flush() {
  std::string_view rest = unsent_;
  while (!rest.empty()) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) ::_exit(0);
    rest.remove_prefix(static_cast<std::size_t>(sent));
  }
  unsent_.clear();
}

int Channel::polls_worth_making() const {
  const bool is_resting = slow_replies_ % kSlowRepliesBetweenTries >= kSlowRepliesBeforeResting;
  return is_resting ? 0 : kPollsBeforeSleeping;
}

void Channel::receive(Wait expected) {
  flush();
  const std::span<char> space = reader_.space();
  for (int polls = expected == Wait::Short ? polls_worth_making() : 0;; --polls) {
    const ssize_t count = ::recv(socket_, space.data(), space.size(), polls > 0 ? MSG_DONTWAIT : 0);
    if (count > 0) {
      slow_replies_ = polls > 0 ? 0 : slow_replies_ + 1;
      reader_.commit(static_cast<std::size_t>(count));
      return;
    }
    if (count == 0 || (errno != EAGAIN && errno != EINTR)) ::_exit(0);
    ::sched_yield();
  }
}

void Channel::sort_arrivals() {
  while (auto message = reader_.next()) {
    auto* reply = std::get_if<wire::Reply>(&*message);
    if (reply != nullptr && !reply->is_event) {
      replies_.emplace(reply->index, std::move(*reply));
    } else {
      events_.push_back(std::move(*message));
    }
  }
}

wire::Start Channel::await_start() {
  while (true) {
    if (auto message = reader_.next()) return std::get<wire::Start>(std::move(*message));
    receive(Wait::Long);
  }
}

wire::ToGuest Channel::await_event() {
  sort_arrivals();
  if (events_.empty()) send(wire::Idle{events_taken_});
  while (events_.empty()) {
    receive(Wait::Short);
    sort_arrivals();
  }
  wire::ToGuest event = std::move(events_.front());
  events_.pop_front();
  ++events_taken_;
  return event;
}

wire::Reply Channel::await_reply(std::uint32_t index) {
  sort_arrivals();
  while (!replies_.contains(index)) {
    receive(Wait::Short);
    sort_arrivals();
  }
  return std::move(replies_.extract(index).mapped());
}

}  // namespace mantlet::guest
