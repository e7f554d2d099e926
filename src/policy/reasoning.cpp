#include "policy/reasoning.h"

#include <algorithm>

namespace mantlet::policy {
namespace {

using Checks = std::vector<const Check*>;
using enum Operator;

bool is_lower_bound(const Check& check) {
  return check.op == GreaterThan || check.op == GreaterThanOrEqual;
}

bool is_upper_bound(const Check& check) {
  return check.op == LessThan || check.op == LessThanOrEqual;
}

bool has_empty_list(const Check& check) {
  return check.operand().is_array() && check.operand().as_array().empty();
}

Kind kind_needed(const Check& check) {
  if (is_lower_bound(check) || is_upper_bound(check)) return Kind::Number;
  switch (check.op) {
    case Prefix:
    case Suffix:
    case Matches:
    case PathWithin:
    case HostIn:
    case Glob:
      return Kind::Text;
    case ContainsAll:
      return has_empty_list(check) ? Kind::Any : Kind::List;
    case ContainsAny:
    case AnyElement:
    case AllElements:
      return Kind::List;
    default:
      return Kind::Any;
  }
}

// Nothing if the answer could depend on the rest of the action.
std::optional<bool> holds_for(const Check& check, const Json& value) {
  if (check.op == EqualsContext || check.op == AnyElement || check.op == AllElements) {
    return std::nullopt;
  }
  return Trial(value).test(check, &value) == Truth::True;
}

// The values that meet all the checks, if one of them lists its values.
std::optional<std::vector<const Json*>> possible_values(const Checks& checks) {
  const auto lists_values = [](const Check* check) {
    return check->op == Equals || check->op == In;
  };
  const auto listing = std::ranges::find_if(checks, lists_values);
  if (listing == checks.end()) return std::nullopt;

  std::vector<const Json*> values{&(*listing)->operand()};
  if (const auto* listed = std::get_if<ValueSet>(&(*listing)->prepared))
    values.assign_range(*listed);
  std::erase_if(values, [&checks](const Json* value) {
    return std::ranges::any_of(
        checks, [value](const Check* check) { return !holds_for(*check, *value).value_or(true); });
  });
  return values;
}

bool exclude_each_other(const Check& a, const Check& b) {
  const Kind kind = kind_needed(a);
  if (kind != Kind::Any && kind_needed(b) != Kind::Any && kind != kind_needed(b)) return true;
  if (b.op == Exists && !b.operand().as_bool()) {
    return kind != Kind::Any || (a.op == Exists && a.operand().as_bool());
  }
  const bool are_bounds = is_lower_bound(a) && is_upper_bound(b);
  if (are_bounds && a.operand() == b.operand()) return a.op == GreaterThan || b.op == LessThan;
  if (are_bounds) return a.operand().as_number() > b.operand().as_number();
  const bool are_affixes = a.op == b.op && (a.op == Prefix || a.op == Suffix);
  return are_affixes && !*holds_for(a, b.operand()) && !*holds_for(b, a.operand());
}

bool implies(const Check& known, const Check& other) {
  if (known.op == other.op && known.operand() == other.operand()) return true;
  if (other.op == Exists) return other.operand().as_bool() && kind_needed(known) != Kind::Any;
  const bool are_alike =
      (is_lower_bound(known) && is_lower_bound(other)) ||
      (is_upper_bound(known) && is_upper_bound(other)) ||
      (known.op == other.op && (known.op == Prefix || known.op == Suffix)) ||
      (known.op == ContainsAll && (other.op == ContainsAll || other.op == ContainsAny));
  if (are_alike) return *holds_for(other, known.operand());

  // Each of these allows more with each item of its list.
  if (known.op != other.op || (known.op != ContainsAny && known.op != PathWithin)) return false;
  const Json& list = known.operand();
  return std::ranges::all_of(
      list.is_array() ? list.as_array() : Json::Array{list}, [&](const Json& item) {
        return *holds_for(other, known.op == ContainsAny ? Json(Json::Array{item}) : item);
      });
}

std::string describe(Kind kind) {
  if (kind == Kind::List) return "a list (test it with containsAny)";
  if (kind == Kind::Mapping) return "a mapping (test one of its members)";
  return kind == Kind::Text ? "a string" : "a number";
}

std::optional<std::string> fault_of(const Check& check, Kind kind) {
  const std::string name(check.name());
  const bool needs_an_item =
      check.op == In || check.op == ContainsAny || kind_needed(check) == Kind::Text;
  if (needs_an_item && has_empty_list(check)) return "the list of " + name + " is empty";
  if (check.op == Equals && check.operand().is_object()) return "no value equals a mapping";
  if (kind != Kind::Any && kind_needed(check) != Kind::Any && kind_needed(check) != kind) {
    return name + " does not apply to " + describe(kind);
  }
  if (check.op != AnyElement) return std::nullopt;
  for (const auto& [path, inner] : demands_by_path(std::get<std::vector<Clause>>(check.prepared))) {
    if (auto reason = inner.contradiction(Kind::Any)) return reason;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> Demands::contradiction(Kind kind) const {
  for (const Check* check : checks) {
    if (auto fault = fault_of(*check, kind)) return fault;
    for (const Check* other : checks) {
      if (!exclude_each_other(*check, *other)) continue;
      return std::string(check->name()) + " and " + std::string(other->name()) +
             " contradict each other";
    }
  }
  const auto values = possible_values(checks);
  if (!values) return std::nullopt;
  if (values->empty()) return "its conditions on this path contradict each other";
  const auto fits = [kind](const Json* value) {
    return value->is_null() || kind_of(*value) == kind;
  };
  if (kind == Kind::Any || std::ranges::any_of(*values, fits)) return std::nullopt;
  return "the value at this path is " + describe(kind);
}

bool Demands::imply(const Check& other) const {
  const auto implies_it = [&other](const Check* known) { return implies(*known, other); };
  if (std::ranges::any_of(checks, implies_it)) return true;
  const auto values = possible_values(checks);
  return values && std::ranges::all_of(*values, [&other](const Json* value) {
           return holds_for(other, *value).value_or(false);
         });
}

Json Demands::example() const {
  const auto values = possible_values(checks);
  if (values && !values->empty()) return *values->front();
  for (const Check* check : checks) {
    if (check->op == Prefix || check->op == ContainsAny || check->op == ContainsAll) {
      return check->operand();
    }
  }
  return Json::Object{};
}

std::map<std::string_view, Demands> demands_by_path(const std::vector<Clause>& clauses) {
  std::map<std::string_view, Demands> all;
  for (const Clause& clause : clauses) {
    Demands& demands = all.try_emplace(clause.path.text(), &clause).first->second;
    for (const Check& check : clause.checks) {
      demands.checks.push_back(&check);
    }
  }
  return all;
}

}  // namespace mantlet::policy
