#pragma once

#include <linux/filter.h>

#include <cstdint>
#include <span>
#include <vector>

namespace mantlet::jail {

// Holds when `argument & mask` equals `value`. Only an argument's low 32 bits are compared, so it
// suits arguments of which the kernel reads no more.
struct Condition {
  unsigned argument;
  std::uint32_t value;
  std::uint32_t mask = ~0U;
};

// Allows a system call when all of its conditions hold. A call has one rule at most.
struct Allow {
  long system_call;
  std::vector<Condition> conditions;
};

// A seccomp allow-list. Any other system call, or one of another architecture, kills the process.
// It is assembled here because libseccomp has no static build, and the worker is static.
class Filter {
 public:
  explicit Filter(std::span<const Allow> rules);

  // Binds this process and its future children for good. Filters add up: a call must pass all.
  void install() const;

 private:
  std::vector<sock_filter> program_;
};

}  // namespace mantlet::jail
