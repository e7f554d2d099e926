#include <algorithm>
#include <format>
#include <stdexcept>

#include "policy/action_shape.h"
#include "policy/clause.h"
#include "policy/reading.h"

namespace mantlet::policy {
namespace {

using document::Node;

constexpr std::size_t kLongestPattern = 256;
constexpr std::size_t kLongestPlace = 4096;

std::vector<Check> read_checks(const Node& condition);

ValueSet read_values(const Node& list) {
  ValueSet values;
  for (const Node& item : list.items()) {
    values.insert(&item.json());
  }
  return values;
}

pattern::Pattern read_pattern(const Node& node) {
  const std::string& source = read_text(node, 0, kLongestPattern);
  try {
    return pattern::Pattern(source);
  } catch (const std::invalid_argument& problem) {
    node.fail(problem.what());
  }
}

// From one text or a list of them.
template <typename Set>
Set read_places(const Node& node) {
  Set places;
  for (const Node& item : node.json().is_array() ? node.items() : std::vector{node}) {
    const std::string& text = read_text(item, 1, kLongestPlace);
    try {
      places.add(text);
    } catch (const std::invalid_argument& problem) {
      item.fail(problem.what());
    }
  }
  return places;
}

// A member that is named like an operator is a path after all if it holds a mapping that the
// operator could not take, as in `{prefix: {equals: a}}`.
bool is_operator(const Json::Object::value_type& member) {
  const auto& [key, operand] = member;
  if (key == "anyElement" || key == "allElements") return true;
  return std::ranges::contains(kOperatorNames, key) && !operand.is_object();
}

std::vector<Clause> read_element_condition(const Node& node) {
  const Json& condition = node.json();
  const bool is_map_of_paths = condition.is_object() && !condition.as_object().empty() &&
                               std::ranges::none_of(condition.as_object(), is_operator);
  if (is_map_of_paths) return read_clauses(node);
  return {Clause{Path(""), node, read_checks(node)}};
}

Check read_check(Operator op, const Node& operand) {
  switch (op) {
    case Operator::Equals:
    case Operator::NotEquals:
      break;
    case Operator::In:
    case Operator::NotIn:
    case Operator::ContainsAny:
    case Operator::ContainsAll:
      return {op, operand, read_values(operand)};
    case Operator::Exists:
      operand.boolean();
      break;
    case Operator::GreaterThan:
    case Operator::GreaterThanOrEqual:
    case Operator::LessThan:
    case Operator::LessThanOrEqual:
      operand.number();
      break;
    case Operator::Prefix:
    case Operator::Suffix:
      operand.text();
      break;
    case Operator::Matches:
      return {op, operand, read_pattern(operand)};
    case Operator::EqualsContext:
      return {op, operand, Path(operand.text())};
    case Operator::PathWithin:
      return {op, operand, read_places<FolderSet>(operand)};
    case Operator::HostIn:
      return {op, operand, read_places<HostSet>(operand)};
    case Operator::Glob:
      return {op, operand, read_places<GlobSet>(operand)};
    case Operator::AnyElement:
    case Operator::AllElements:
      return {op, operand, read_element_condition(operand)};
  }
  return {op, operand};
}

std::vector<Check> read_checks(const Node& condition) {
  if (condition.json().is_array()) {
    for (const Node& item : condition.items()) {
      if (item.json().is_array() || item.json().is_object()) {
        item.fail("expected a string, a number, true, false or null");
      }
    }
    return {read_check(Operator::In, condition)};
  }
  if (!condition.json().is_object()) return {read_check(Operator::Equals, condition)};

  condition.allow_keys(kOperatorNames);
  std::vector<Check> checks;
  for (const auto& [name, operand] : condition.members()) {
    const auto place = std::ranges::find(kOperatorNames, name) - std::begin(kOperatorNames);
    checks.push_back(read_check(static_cast<Operator>(place), operand));
  }
  if (checks.empty()) condition.fail("expected at least one operator, such as equals");
  return checks;
}

// As in `tool: {name: x}`, for which the nearest operator would be no help.
void refuse_nested_path(const std::string& path, const Node& condition) {
  if (!condition.json().is_object()) return;
  for (const auto& [key, member] : condition.members()) {
    const std::string joined = std::format("{}.{}", path, key);
    const bool is_member = kind_at(Path(path)) == Kind::Mapping && kind_at(Path(joined));
    if (is_member && !std::ranges::contains(kOperatorNames, key)) {
      throw document::Invalid(member.key_diagnostic("a path is written with dots, as " + joined));
    }
  }
}

}  // namespace

std::vector<document::Node> Check::texts() const {
  std::vector<document::Node> all = operand().is_array() ? node.items() : std::vector{node};
  std::erase_if(all, [](const document::Node& each) { return !each.json().is_string(); });
  return all;
}

std::vector<Clause> read_clauses(const Node& map) {
  std::vector<Clause> clauses;
  for (const auto& [path, condition] : map.members()) {
    refuse_nested_path(path, condition);
    clauses.push_back({Path(path), condition, read_checks(condition)});
  }
  return clauses;
}

}  // namespace mantlet::policy
