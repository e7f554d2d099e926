#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "base/clock.h"

namespace mantlet::base {

// Sleeps, unless `stop` fires. Returns false if it has.
inline bool pause(Milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never_notified;
  return !never_notified.wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
}

// For a wait that is to give up at once.
inline std::stop_token fired_token() {
  const std::stop_source source;
  source.request_stop();
  return source.get_token();
}

}  // namespace mantlet::base
