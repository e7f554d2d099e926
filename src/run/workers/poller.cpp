#include "run/workers/poller.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>

namespace mantlet::run {

Poller::Watch::Watch(const Poller& poller, int descriptor, std::uint64_t key)
    : epoll_(poller.descriptor()),
      descriptor_(descriptor),
      interest_{.events = EPOLLIN, .data = {.u64 = key}} {
  base::checked(::epoll_ctl(epoll_, EPOLL_CTL_ADD, descriptor_, &interest_), "watching a socket");
}

// Closing is not enough, since a process that the application forks may hold a copy.
Poller::Watch::~Watch() {
  ::epoll_ctl(epoll_, EPOLL_CTL_DEL, descriptor_, nullptr);
}

void Poller::Watch::include_writability(bool wanted) {
  const std::uint32_t events = wanted ? EPOLLIN | EPOLLOUT : EPOLLIN;
  if (interest_.events == events) return;
  interest_.events = events;
  base::checked(::epoll_ctl(epoll_, EPOLL_CTL_MOD, descriptor_, &interest_), "watching a socket");
}

Poller::Poller()
    : epoll_(base::checked(::epoll_create1(EPOLL_CLOEXEC), "creating an epoll descriptor")),
      alarm_(base::checked(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                           "creating a timer")),
      alarm_watch_(*this, alarm_.get(), kAlarm) {}

// An alarm that turns out early is harmless, so most calls cost nothing.
void Poller::wake_by(base::Instant due) {
  if (due >= alarm_due_) return;
  alarm_due_ = due;
  const std::int64_t nanoseconds = std::chrono::nanoseconds(due.time_since_epoch()).count();
  const itimerspec setting{.it_value = {nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000}};
  base::checked(::timerfd_settime(alarm_.get(), TFD_TIMER_ABSTIME, &setting, nullptr),
                "setting a timer");
}

std::span<const epoll_event> Poller::ready() {
  const int count = ::epoll_wait(epoll_.get(), events_.data(), static_cast<int>(events_.size()), 0);
  const auto events = std::span(events_).first(static_cast<std::size_t>(std::max(count, 0)));
  for (const epoll_event& event : events) {
    std::uint64_t expirations = 0;
    if (event.data.u64 == kAlarm && ::read(alarm_.get(), &expirations, sizeof expirations) > 0) {
      alarm_due_ = base::kNever;
    }
  }
  return events;
}

}  // namespace mantlet::run
