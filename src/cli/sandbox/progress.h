#pragma once

#include <cstdint>
#include <string>

#include "base/clock.h"

namespace mantlet::cli {

// Shows on stderr how far a large or slow transfer has come: as one line that is rewritten on a
// terminal, and as a line now and then elsewhere.
class Progress {
 public:
  explicit Progress(std::string subject) : subject_(std::move(subject)) {}
  Progress(const Progress&) = delete;
  ~Progress();

  // `total` is 0 if it is not known.
  void advance(std::uint64_t bytes, std::uint64_t total);

 private:
  void show();

  std::string subject_;
  std::uint64_t done_ = 0;
  std::uint64_t total_ = 0;
  bool is_shown_ = false;
  base::Instant last_time_ = base::now();
};

}  // namespace mantlet::cli
