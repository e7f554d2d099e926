#include "policy/equality.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace mantlet::policy {

bool SameValue::operator()(const Json* a, const Json* b) const {
  if (a == b) return true;
  if (a->is_string()) return b->is_string() && a->as_string() == b->as_string();
  if (a->is_number() && b->is_number()) {
    const double x = a->as_number();
    const double y = b->as_number();
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  }
  if (a->is_array() && b->is_array()) {
    return std::ranges::equal(a->as_array(), b->as_array(), same_value);
  }
  return !a->is_object() && *a == *b;
}

std::size_t ValueHash::operator()(const Json* value) const {
  if (value->is_string()) return std::hash<std::string>{}(value->as_string());
  if (value->is_number()) {
    return std::isnan(value->as_number()) ? 0 : std::hash<double>{}(value->as_number());
  }
  if (value->is_object()) return std::hash<const Json*>{}(value);
  if (!value->is_array()) return value->is_bool() ? 1 : 2;
  std::size_t hash = 3;
  for (const Json& item : value->as_array()) {
    hash = hash * 31 + (*this)(&item);
  }
  return hash;
}

}  // namespace mantlet::policy
