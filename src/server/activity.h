#pragma once

#include <atomic>

#include "base/clock.h"

namespace mantlet::server {

// Tells how long it has been since anything was in progress. Safe to share between threads.
class Activity {
 public:
  class Spell {
   public:
    explicit Spell(Activity& activity) : activity_(activity) { ++activity_.in_progress_; }
    Spell(const Spell&) = delete;
    ~Spell() {
      activity_.last_end_ = base::now();
      --activity_.in_progress_;
    }

   private:
    Activity& activity_;
  };

  bool has_rested_for(base::Milliseconds time) const {
    return in_progress_ == 0 && base::now() - last_end_.load() >= time;
  }

 private:
  std::atomic<int> in_progress_ = 0;
  std::atomic<base::Instant> last_end_ = base::now();
};

}  // namespace mantlet::server
