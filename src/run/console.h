#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "run/effects.h"

namespace mantlet::run {

// Passes on a program's console output, each line once however often the program is replayed.
class Console {
 public:
  // `lines_shown` is the ledger's count, which this keeps up to date.
  Console(Outlet outlet, std::uint32_t max_bytes, std::uint32_t& lines_shown)
      : outlet_(std::move(outlet)), max_bytes_(max_bytes), lines_shown_(lines_shown) {}

  // Both throw std::invalid_argument if the worker has not kept to the limit.
  void print(wire::Print line);
  void report_truncation();

 private:
  void show(ConsoleLine line);

  Outlet outlet_;
  std::size_t max_bytes_;
  std::uint32_t& lines_shown_;
  std::uint32_t lines_ = 0;
  std::size_t bytes_ = 0;
};

// Makes a program's text safe to write to a terminal or a log. Control characters are escaped, and
// so is any newline after which the text could pass for a log line of its own.
std::string printable(std::string_view text);

}  // namespace mantlet::run
