#pragma once

#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace mantlet::webhooks {

using Log = std::function<void(const std::string& line)>;

// They are called from several threads, and must not throw.
struct Observers {
  Log log;
  // Takes "delivered", "retrying" or "abandoned". It may be empty.
  std::function<void(std::string_view outcome)> on_attempt;
};

inline std::string disabled_warning(const std::string& endpoint) {
  return "warning: The webhook " + endpoint +
         " is disabled, since it answered 410. POST /v1/webhooks/deliveries/retry enables it.";
}

// For a loop that outlasts failures of the store, and should not log each of its tries.
class Persistence {
 public:
  Persistence(Log log, std::string heading) : log_(std::move(log)), heading_(std::move(heading)) {}

  // Returns whether `step` got through.
  bool attempt(const std::function<void()>& step) {
    try {
      step();
      last_failure_.clear();
      return true;
    } catch (const std::exception& failure) {
      if (std::exchange(last_failure_, failure.what()) != failure.what()) {
        log_("warning: " + heading_ + ": " + last_failure_);
      }
      return false;
    }
  }

 private:
  Log log_;
  std::string heading_;
  std::string last_failure_;
};

}  // namespace mantlet::webhooks
