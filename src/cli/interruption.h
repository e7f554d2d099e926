#pragma once

#include <stop_token>
#include <thread>

namespace mantlet::cli {

// While it lives, the first Ctrl-C, SIGTERM or SIGHUP is a request to stop, so that work can be
// ended and recorded. A second of its kind ends the process. There can be one at a time.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::jthread listener_;
};

}  // namespace mantlet::cli
