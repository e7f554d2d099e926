#pragma once

#include <stop_token>
#include <thread>

namespace mantlet::cli {

// While it lives, the first Ctrl-C, SIGTERM or SIGHUP is a request to stop, so that work can be
// ended and recorded. A second of its kind ends the process. There can be one at a time.
class StopSignal {
 public:
  StopSignal();
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;
  ~StopSignal();

  std::stop_token token() const { return source_.get_token(); }
  // Whether the request is the system's, as in a deploy, and no person's Ctrl-C.
  static bool is_shutdown();
  // If a signal came, ends the process by it, so that a shell's loop stops too.
  void pass_on() const;

 private:
  std::stop_source source_;
  std::jthread listener_;
};

}  // namespace mantlet::cli
