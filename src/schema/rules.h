// A schema after it has been checked, with its references resolved and its dialect translated.

#pragma once

#include <cstddef>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mantlet/json.h"
#include "pattern/pattern.h"
#include "schema/schema.h"
#include "schema/values.h"

namespace mantlet::schema {

inline constexpr double kUnbounded = std::numeric_limits<double>::infinity();

struct Range {
  double least = -kUnbounded;
  double most = kUnbounded;
};

// The values of `const` or `enum`.
struct Choices {
  std::string_view keyword;
  Types types = 0;
  // Both are sorted.
  std::vector<std::string_view> texts;
  std::vector<std::string> other_fingerprints;
};

struct Rule;

// What an object must fit if it has a certain member.
struct Dependency {
  std::string_view trigger;
  std::vector<std::string_view> required;
  const Rule* rule = nullptr;
};

// One subschema. A null pointer is a keyword that is absent.
struct Rule {
  // The root of the resource that it belongs to.
  const Rule* resource = nullptr;
  // None for the schema `false`.
  Types types = kAllTypes;
  std::vector<Choices> choices;

  Range inclusive;
  Range exclusive;
  std::optional<double> multiple_of;

  Range length;
  std::optional<pattern::Pattern> pattern;

  Range item_count;
  bool unique_items = false;
  std::vector<const Rule*> prefix_items;
  const Rule* items = nullptr;
  const Rule* contains = nullptr;
  Range contained{.least = 1};
  const Rule* unevaluated_items = nullptr;

  Range property_count;
  std::vector<std::string_view> required;
  std::map<std::string_view, const Rule*> properties;
  std::vector<std::pair<pattern::Pattern, const Rule*>> pattern_properties;
  const Rule* additional_properties = nullptr;
  const Rule* property_names = nullptr;
  std::vector<Dependency> dependencies;
  const Rule* unevaluated_properties = nullptr;

  const Rule* reference = nullptr;
  const Rule* dynamic_reference = nullptr;
  // Set if a resource that was entered earlier may take the place of `dynamic_reference`.
  std::string_view dynamic_name;
  // Of a resource.
  std::map<std::string_view, const Rule*> dynamic_anchors;

  std::vector<const Rule*> all_of;
  std::vector<const Rule*> any_of;
  std::vector<const Rule*> one_of;
  const Rule* negated = nullptr;
  const Rule* condition = nullptr;
  const Rule* if_true = nullptr;
  const Rule* if_false = nullptr;
};

class Rules {
 public:
  // Throws std::invalid_argument.
  Rules(Json source, Dialect assumed);
  Rules(const Rules&) = delete;
  Rules& operator=(const Rules&) = delete;

  const Json& source() const { return source_; }
  const Rule& root() const { return rules_.front(); }
  // Whether a rule's verdict can depend on how it was reached.
  bool is_dynamic() const { return is_dynamic_; }

 private:
  // The rules point into it.
  Json source_;
  std::deque<Rule> rules_;
  bool is_dynamic_ = false;
};

}  // namespace mantlet::schema
