#include "schema/validator.h"

#include <algorithm>
#include <ranges>

namespace mantlet::schema {
namespace {

// A value of 1024 levels may pass through a few references and unions at each.
constexpr int kMaxNestedRules = 5000;
constexpr std::size_t kStepsPerValue = 256;
constexpr std::size_t kStepsPerByte = 32;

std::size_t allowance(const Json& value) {
  std::size_t steps = kStepsPerValue;
  if (value.is_string()) return steps + kStepsPerByte * value.as_string().size();
  if (value.is_array()) {
    for (const Json& item : value.as_array()) {
      steps += allowance(item);
    }
  } else if (value.is_object()) {
    for (const auto& [key, member] : value.as_object()) {
      steps += kStepsPerByte * key.size() + allowance(member);
    }
  }
  return steps;
}

}  // namespace

std::optional<std::string> Validator::violation() {
  try {
    if (fits(rules_.root(), value_, nullptr)) return std::nullopt;
  } catch (const GaveUp& failure) {
    return std::string("The value could not be checked: ") + failure.reason + ".";
  }
  constexpr std::size_t kMaxSteps = 32;
  std::string sentence = place_.empty() ? "The value" : "The value at ";
  for (const std::string& step : place_ | std::views::reverse | std::views::take(kMaxSteps)) {
    sentence += step;
  }
  return sentence + (place_.size() > kMaxSteps ? "/... " : " ") + complaint_ + ".";
}

bool Validator::fits(const Rule& rule, const Json& value, Seen* seen) {
  spend(1);
  if (!fits_assertions(rule, value)) return false;
  if (++depth_ > kMaxNestedRules) throw GaveUp{"the schema's references ($ref) nest too deeply"};
  const bool enters = rules_.is_dynamic() && (scope_.empty() || scope_.back() != rule.resource);
  if (enters) scope_.push_back(rule.resource);

  const Rule* rest = nullptr;
  if (value.is_array()) rest = rule.unevaluated_items;
  if (value.is_object()) rest = rule.unevaluated_properties;
  const bool verdict = rest != nullptr ? fits_with_unevaluated(rule, *rest, value, seen)
                                       : fits_keywords(rule, value, seen);
  if (enters) scope_.pop_back();
  --depth_;
  return verdict;
}

bool Validator::fits_keywords(const Rule& rule, const Json& value, Seen* seen) {
  if (value.is_array() && !fits_items(rule, value, seen)) return false;
  if (value.is_object() && !fits_members(rule, value, seen)) return false;
  if (rule.reference != nullptr && !fits_reference(*rule.reference, value, seen)) return false;
  if (rule.dynamic_reference != nullptr && !fits(dynamic_target(rule), value, seen)) return false;
  for (const Rule* part : rule.all_of) {
    if (!fits(*part, value, seen)) return false;
  }
  if (!rule.any_of.empty() && !fits_any(rule.any_of, value, seen)) return false;
  if (!rule.one_of.empty() && !fits_one(rule.one_of, value, seen)) return false;
  if (rule.negated != nullptr && tries(*rule.negated, value, nullptr)) {
    return complain("has a form that is forbidden", "not");
  }
  if (rule.condition == nullptr) return true;
  const Rule* consequence = tries(*rule.condition, value, seen) ? rule.if_true : rule.if_false;
  return consequence == nullptr || fits(*consequence, value, seen);
}

bool Validator::fits_with_unevaluated(const Rule& rule, const Rule& rest, const Json& value,
                                      Seen* seen) {
  Seen own(value.is_array() ? value.as_array().size() : value.as_object().size());
  spend(own.size());
  if (!fits_keywords(rule, value, &own)) return false;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (!own[i] && !fits_child(rest, value, i, &own)) return false;
  }
  if (seen != nullptr) seen->swap(own);
  return true;
}

// The branches of a recursive union check the same children over again, which would take
// exponential time if nothing were remembered.
bool Validator::fits_reference(const Rule& target, const Json& value, Seen* seen) {
  const bool is_container = value.is_array() || value.is_object();
  if (!is_trying() || !is_container || seen != nullptr || rules_.is_dynamic()) {
    return fits(target, value, seen);
  }
  constexpr std::size_t kStepsToRemember = 8;
  spend(kStepsToRemember);
  const auto known = verdicts_.find({&target, &value});
  if (known != verdicts_.end()) return known->second;
  const bool verdict = fits(target, value, nullptr);
  verdicts_[{&target, &value}] = verdict;
  return verdict;
}

bool Validator::fits_any(Branches branches, const Json& value, Seen* seen) {
  bool found = false;
  for (const Rule* branch : branches) {
    if (tries(*branch, value, seen)) found = true;
    if (found && seen == nullptr) break;
  }
  return found || fits_none(branches, value, "anyOf");
}

bool Validator::fits_one(Branches branches, const Json& value, Seen* seen) {
  bool found = false;
  for (const Rule* branch : branches) {
    if (!tries(*branch, value, seen)) continue;
    if (found) return complain("must have only one of the allowed forms", "oneOf");
    found = true;
  }
  return found || fits_none(branches, value, "oneOf");
}

// If only one branch is for values of this type, as in "an object or null", it can say more.
bool Validator::fits_none(Branches branches, const Json& value, const char* keyword) {
  if (is_trying()) return false;
  const auto admits_type = [types = types_of(value)](const Rule* branch) {
    const Types referred = branch->reference != nullptr ? branch->reference->types : kAllTypes;
    return (branch->types & referred & types) != 0;
  };
  if (std::ranges::count_if(branches, admits_type) != 1) {
    return complain("must have one of the allowed forms", keyword);
  }
  fits(**std::ranges::find_if(branches, admits_type), value, nullptr);
  return false;
}

bool Validator::tries(const Rule& rule, const Json& value, Seen* seen) {
  Seen attempt;
  if (seen != nullptr) attempt = *seen;
  spend(attempt.size() / 64);
  ++trials_;
  const bool verdict = fits(rule, value, seen != nullptr ? &attempt : nullptr);
  --trials_;
  if (verdict && seen != nullptr) seen->swap(attempt);
  return verdict;
}

const Rule& Validator::dynamic_target(const Rule& rule) {
  if (rule.dynamic_name.empty()) return *rule.dynamic_reference;
  spend(scope_.size());
  for (const Rule* resource : scope_) {
    const auto found = resource->dynamic_anchors.find(rule.dynamic_name);
    if (found != resource->dynamic_anchors.end()) return *found->second;
  }
  return *rule.dynamic_reference;
}

void Validator::spend(std::size_t steps) {
  // Few values are large enough to be worth measuring.
  if (steps > steps_left_ && !has_allowed_for_size_) {
    has_allowed_for_size_ = true;
    steps_left_ += allowance(value_);
  }
  if (steps > steps_left_) throw GaveUp{"the schema takes too many steps"};
  steps_left_ -= steps;
}

bool Validator::complain(std::string_view problem, std::string_view keyword) {
  if (is_trying()) return false;
  complaint_ = problem;
  complaint_.append(" (").append(keyword).append(")");
  return false;
}

}  // namespace mantlet::schema
