#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/clock.h"

namespace mantlet::run {

// When each of some things is due. Those due together come in the order of their ids.
template <typename Id>
class Schedule {
 public:
  // Moves `id`, or with kNever removes it.
  void set(Id id, base::Instant due) {
    if (const auto known = by_id_.find(id); known != by_id_.end()) {
      if (known->second == due) return;
      by_time_.erase({known->second, id});
      by_id_.erase(known);
    }
    if (due == base::kNever) return;
    by_id_.emplace(id, due);
    by_time_.emplace(due, id);
  }

  // Removes and returns the earliest, if it is due by `now`.
  std::optional<Id> take_due(base::Instant now) {
    if (earliest() > now) return std::nullopt;
    const Id id = by_time_.begin()->second;
    set(id, base::kNever);
    return id;
  }

  base::Instant earliest() const {
    return by_time_.empty() ? base::kNever : by_time_.begin()->first;
  }
  const std::map<Id, base::Instant>& all() const { return by_id_; }

 private:
  std::map<Id, base::Instant> by_id_;
  std::set<std::pair<base::Instant, Id>> by_time_;
};

}  // namespace mantlet::run
