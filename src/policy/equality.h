// Equality as a rule sees it, which is JavaScript's Object.is with arrays compared by element.

#pragma once

#include <cstddef>
#include <unordered_map>
#include <unordered_set>

#include "mantlet/json.h"

namespace mantlet::policy {

// 0 differs from -0, and an object equals nothing but itself.
struct SameValue {
  bool operator()(const Json* a, const Json* b) const;
};

struct ValueHash {
  std::size_t operator()(const Json* value) const;
};

inline bool same_value(const Json& a, const Json& b) {
  return SameValue{}(&a, &b);
}

// These point to values that must outlive them.
using ValueSet = std::unordered_set<const Json*, ValueHash, SameValue>;
template <typename Mapped>
using ValueMap = std::unordered_map<const Json*, Mapped, ValueHash, SameValue>;

}  // namespace mantlet::policy
