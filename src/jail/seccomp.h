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

// Decides a system call when all of its conditions hold. Of a call's rules, the first such applies.
struct Rule {
  static constexpr int kAllowed = 0;

  long system_call;
  // The errno with which it fails, or kAllowed.
  int error;
  std::vector<Condition> conditions;
};

// A seccomp filter. A system call of another architecture kills the process. It is assembled here
// because libseccomp has no static build, and the worker is static.
class Filter {
 public:
  // An allow-list: any other system call kills the process.
  explicit Filter(std::span<const Allow> rules);

  // For programs that are not ours. What no rule decides is allowed, up to the newest call that
  // was known when the rules were written. Later ones fail as they would on an older kernel.
  Filter(std::span<const Rule> rules, long newest_known_call);

  // Binds this process and its future children for good. Filters add up: a call must pass all.
  void install() const;

 private:
  std::vector<sock_filter> program_;
};

}  // namespace mantlet::jail
