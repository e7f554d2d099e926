#include <algorithm>
#include <cmath>

#include "policy/clause.h"

namespace mantlet::policy {
namespace {

bool is_absent(const Json* value) {
  return value == nullptr || value->is_null();
}

bool equals(const Json* value, const Json& other) {
  return value != nullptr && same_value(*value, other);
}

bool is_listed(const Check& check, const Json* value) {
  return value != nullptr && std::get<ValueSet>(check.prepared).contains(value);
}

bool contains(const Check& check, const Json* value) {
  const auto& wanted = std::get<ValueSet>(check.prepared);
  const bool needs_all = check.op == Operator::ContainsAll;
  if (value == nullptr || !value->is_array()) return needs_all && wanted.empty();
  ValueSet seen;
  for (const Json& element : value->as_array()) {
    if (!wanted.contains(&element)) continue;
    if (!needs_all) return true;
    seen.insert(&element);
  }
  return needs_all && seen.size() == wanted.size();
}

Truth compare(const Check& check, double number) {
  if (std::isnan(number)) return Truth::Undecidable;
  const double bound = check.operand().as_number();
  if (check.op == Operator::GreaterThan) return truth_of(number > bound);
  if (check.op == Operator::GreaterThanOrEqual) return truth_of(number >= bound);
  return truth_of(check.op == Operator::LessThan ? number < bound : number <= bound);
}

// What an operator gives for a value that is not of its type.
Truth misfit(const Json* value) {
  return is_absent(value) ? Truth::False : Truth::Undecidable;
}

}  // namespace

Truth Trial::test(const std::vector<Clause>& clauses, const Json& subject) {
  Truth truth = Truth::True;
  Json scratch;
  for (const Clause& clause : clauses) {
    const Json* value = clause.path.find(subject, scratch);
    for (const Check& check : clause.checks) {
      truth = std::min(truth, test(check, value));
      if (truth == Truth::False) return truth;
    }
  }
  return truth;
}

Truth Trial::test(const Check& check, const Json* value) {
  switch (check.op) {
    case Operator::Equals:
      return truth_of(equals(value, check.operand()));
    case Operator::NotEquals:
      return truth_of(!equals(value, check.operand()));
    case Operator::In:
      return truth_of(is_listed(check, value));
    case Operator::NotIn:
      return truth_of(!is_listed(check, value));
    case Operator::ContainsAny:
    case Operator::ContainsAll:
      return truth_of(contains(check, value));
    case Operator::Exists:
      return truth_of(is_absent(value) != check.operand().as_bool());
    case Operator::EqualsContext:
      return test_context(std::get<Path>(check.prepared), value);
    case Operator::GreaterThan:
    case Operator::GreaterThanOrEqual:
    case Operator::LessThan:
    case Operator::LessThanOrEqual:
      if (value == nullptr || !value->is_number()) return misfit(value);
      return compare(check, value->as_number());
    case Operator::Prefix:
    case Operator::Suffix:
    case Operator::Matches:
    case Operator::PathWithin:
    case Operator::HostIn:
    case Operator::Glob:
      if (value == nullptr || !value->is_string()) return misfit(value);
      return test_text(check, value->as_string());
    case Operator::AnyElement:
    case Operator::AllElements:
      if (value == nullptr || !value->is_array()) return misfit(value);
      return test_elements(check, value->as_array());
  }
  return Truth::Undecidable;
}

Truth Trial::test_text(const Check& check, const std::string& text) {
  if (check.op == Operator::Prefix) return truth_of(text.starts_with(check.operand().as_string()));
  if (check.op == Operator::Suffix) return truth_of(text.ends_with(check.operand().as_string()));
  if (const auto* folders = std::get_if<FolderSet>(&check.prepared)) return folders->contains(text);
  if (const auto* hosts = std::get_if<HostSet>(&check.prepared)) return hosts->contains(text);
  if (const auto* globs = std::get_if<GlobSet>(&check.prepared)) {
    return globs->matches(text, budget_);
  }
  const auto status = std::get<pattern::Pattern>(check.prepared).search(text, budget_).status;
  if (status == pattern::Match::Status::GaveUp) return Truth::Undecidable;
  return truth_of(status == pattern::Match::Status::Found);
}

Truth Trial::test_elements(const Check& check, const Json::Array& elements) {
  const auto& clauses = std::get<std::vector<Clause>>(check.prepared);
  const bool looks_inside = !clauses.front().path.steps().empty();
  const Truth decisive = truth_of(check.op == Operator::AnyElement);
  Truth truth = truth_of(check.op == Operator::AllElements);
  for (const Json& element : elements) {
    const bool is_scalar = element.is_string() || element.is_number() || element.is_bool();
    const Truth found = looks_inside && is_scalar ? Truth::Undecidable : test(clauses, element);
    if (found == decisive) return decisive;
    if (found == Truth::Undecidable) truth = found;
  }
  return truth;
}

Truth Trial::test_context(const Path& path, const Json* value) {
  auto known = std::ranges::find(references_, &path, &Reference::path);
  if (known == references_.end()) {
    Json scratch;
    const Json* found = path.find(action_, scratch);
    known = references_.insert(known, found == &scratch ? Reference{&path, nullptr, scratch}
                                                        : Reference{&path, found, std::nullopt});
  }
  const Json* other = known->length ? &*known->length : known->found;
  if (other == nullptr) return value == nullptr ? Truth::Undecidable : Truth::False;
  return truth_of(equals(value, *other));
}

}  // namespace mantlet::policy
