#include "cli/sandbox/progress.h"

#include <unistd.h>

#include <format>
#include <iostream>

#include "base/text.h"

namespace mantlet::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kLargeBytes = 32 << 20;

bool is_on_terminal() {
  static const bool answer = ::isatty(STDERR_FILENO) == 1;
  return answer;
}

double mebibytes(std::uint64_t bytes) {
  return static_cast<double>(bytes) / (1 << 20);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the formats are checked when they are compiled.
Progress::~Progress() {
  if (!is_shown_) return;
  show();
  if (is_on_terminal()) std::cerr << '\n';
}

void Progress::advance(std::uint64_t bytes, std::uint64_t total) {
  done_ += bytes;
  total_ = total;
  const bool is_due = base::now() - last_time_ >= (is_on_terminal() ? 200ms : 2000ms);
  if (is_due || (!is_shown_ && total_ >= kLargeBytes)) show();
}

void Progress::show() {
  std::string line = std::format("{}: {:.1f}", base::escape_controls(subject_), mebibytes(done_));
  line += total_ == 0
              ? " MiB"
              : std::format(" of {:.1f} MiB ({}%)", mebibytes(total_), 100 * done_ / total_);
  std::cerr << (is_on_terminal() ? '\r' + line : line + '\n');
  is_shown_ = true;
  last_time_ = base::now();
}

}  // namespace mantlet::cli
