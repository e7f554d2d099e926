#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "run/effects.h"

namespace mantlet::run {

// Decides how many runs are active at once. The rest wait, in order, in a bounded queue.
class Admission {
 public:
  // The memory limits of active runs add up to at most `memory_budget`, unless there is only one.
  explicit Admission(std::uint64_t memory_budget) : memory_budget_(memory_budget) {}

  // A cap that the caller sets replaces the budget and the queue: one run more is refused.
  void set_cap(std::optional<std::uint32_t> cap) { cap_ = cap; }

  // Throws Error if the run can neither start nor wait.
  void enter(RunId run, std::uint32_t memory_bytes);
  void leave(RunId run);

  // The next run whose turn has come.
  std::optional<RunId> admit();

 private:
  struct Claim {
    RunId run;
    std::uint32_t memory_bytes;
  };

  std::uint64_t memory_budget_;
  std::optional<std::uint32_t> cap_;
  std::deque<Claim> queue_;
  std::map<RunId, std::uint32_t> active_;
  std::uint64_t reserved_bytes_ = 0;
};

}  // namespace mantlet::run
