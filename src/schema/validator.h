// One check of one value. Whatever cannot be decided within bounds ends the whole check, so that
// `not` or `anyOf` never turns it into a pass.

#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/rules.h"

namespace mantlet::schema {

class Validator {
 public:
  Validator(const Rules& rules, const Json& value) : rules_(rules), value_(value) {}

  std::optional<std::string> violation();

 private:
  // Which items or members some keyword has dealt with. Null unless `unevaluated...` will ask.
  using Seen = std::vector<bool>;
  using Branches = std::span<const Rule* const>;

  struct GaveUp {
    const char* reason;
  };

  struct Measure {
    const char* least_keyword;
    const char* most_keyword;
    const char* unit;
  };

  // validator.cpp: how schemas combine.
  bool fits(const Rule& rule, const Json& value, Seen* seen);
  bool fits_keywords(const Rule& rule, const Json& value, Seen* seen);
  bool fits_with_unevaluated(const Rule& rule, const Rule& rest, const Json& value, Seen* seen);
  bool fits_reference(const Rule& target, const Json& value, Seen* seen);
  bool fits_any(Branches branches, const Json& value, Seen* seen);
  bool fits_one(Branches branches, const Json& value, Seen* seen);
  bool fits_none(Branches branches, const Json& value, const char* keyword);
  // Like `fits`, but a failure is no complaint and leaves no trace in `seen`.
  bool tries(const Rule& rule, const Json& value, Seen* seen);
  const Rule& dynamic_target(const Rule& rule);
  void spend(std::size_t steps);

  // containers.cpp
  bool fits_child(const Rule& rule, const Json& parent, std::size_t index, Seen* seen);
  bool fits_items(const Rule& rule, const Json& array, Seen* seen);
  bool fits_contains(const Rule& rule, const Json& array, Seen* seen);
  bool fits_members(const Rule& rule, const Json& object, Seen* seen);
  bool fits_dependencies(const Rule& rule, const Json& object, Seen* seen);
  bool fits_names(const Rule& names, const Json& object);
  // Always false.
  bool note_place(const Json& parent, std::size_t index);

  // assertions.cpp: the keywords that apply no schema.
  bool fits_assertions(const Rule& rule, const Json& value);
  bool fits_choices(const Choices& choices, const Json& value);
  bool fits_number(const Rule& rule, double number);
  bool fits_text(const Rule& rule, std::string_view text);
  bool fits_count(std::size_t count, Range range, const Measure& measure);
  bool has_unique_items(const Json::Array& items);
  bool has_all(const Json& object, std::span<const std::string_view> names, const char* keyword);
  bool has(const Json& object, std::string_view name);
  bool matches(const pattern::Pattern& pattern, std::string_view text);
  std::string paid_fingerprint(const Json& value);

  // Always false.
  bool complain(std::string_view problem, std::string_view keyword);
  bool is_trying() const { return trials_ > 0; }

  static constexpr std::size_t kFixedSteps = 2'000'000;

  const Rules& rules_;
  const Json& value_;
  std::size_t steps_left_ = kFixedSteps;
  bool has_allowed_for_size_ = false;
  pattern::Budget pattern_budget_;
  int depth_ = 0;
  int trials_ = 0;
  // The resources that have been entered, outermost first.
  std::vector<const Rule*> scope_;
  std::map<std::pair<const Rule*, const Json*>, bool> verdicts_;
  // The sorted keys of wide objects.
  std::map<const Json*, std::vector<std::string_view>> keys_;
  std::string complaint_;
  // From the culprit outwards.
  std::vector<std::string> place_;
};

}  // namespace mantlet::schema
