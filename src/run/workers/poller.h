#pragma once

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <span>

#include "base/clock.h"
#include "base/descriptor.h"

namespace mantlet::run {

// Joins many descriptors and an alarm into one descriptor that an event loop can wait on.
class Poller {
 public:
  // Watches a descriptor for as long as it lives.
  class Watch {
   public:
    Watch(const Poller& poller, int descriptor, std::uint64_t key);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    void include_writability(bool wanted);

   private:
    int epoll_;
    int descriptor_;
    epoll_event interest_;
  };

  // The key that the alarm is reported under.
  static constexpr std::uint64_t kAlarm = ~std::uint64_t{0};

  Poller();

  int descriptor() const { return epoll_.get(); }

  // Makes the descriptor readable by `due` at the latest.
  void wake_by(base::Instant due);

  // What is ready now. Valid until the next call.
  std::span<const epoll_event> ready();

 private:
  base::Descriptor epoll_;
  base::Descriptor alarm_;
  Watch alarm_watch_;
  base::Instant alarm_due_ = base::kNever;
  std::array<epoll_event, 32> events_{};
};

}  // namespace mantlet::run
