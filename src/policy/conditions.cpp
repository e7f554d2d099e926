#include "policy/conditions.h"

#include <algorithm>

#include "policy/clause.h"

namespace mantlet::policy {
namespace {

bool leads_into(const Path& path, std::string_view member) {
  return path.steps().empty() || path.steps().front() == member;
}

bool refers_to(const std::vector<Clause>& clauses, std::string_view member) {
  for (const Clause& clause : clauses) {
    for (const Check& check : clause.checks) {
      const auto* other = std::get_if<Path>(&check.prepared);
      if (other != nullptr && leads_into(*other, member)) return true;
      const auto* inner = std::get_if<std::vector<Clause>>(&check.prepared);
      if (inner != nullptr && refers_to(*inner, member)) return true;
    }
  }
  return false;
}

}  // namespace

std::optional<Json> value_at(const Json& action, std::string_view path) {
  Json scratch;
  const Json* value = Path(path).find(action, scratch);
  if (value == nullptr) return std::nullopt;
  return *value;
}

const Json* stored_at(const Json& action, std::string_view path) {
  const Json* value = &action;
  while (value != nullptr && !path.empty()) {
    value = child_of(*value, take_until('.', path));
  }
  return value;
}

std::string_view text_at(const Json& action, std::string_view path) {
  const Json* value = stored_at(action, path);
  if (value == nullptr || !value->is_string()) return "";
  return value->as_string();
}

Conditions::Conditions(std::vector<Clause> clauses)
    : clauses_(std::make_shared<const std::vector<Clause>>(std::move(clauses))) {}

Truth Conditions::test(const Json& action) const {
  return Trial(action).test(clauses(), action);
}

const std::vector<Clause>& Conditions::clauses() const {
  static const std::vector<Clause> kNone;
  return clauses_ ? *clauses_ : kNone;
}

bool Conditions::reads(std::string_view member) const {
  const auto tests_it = [member](const Clause& clause) { return leads_into(clause.path, member); };
  return std::ranges::any_of(clauses(), tests_it) || refers_to(clauses(), member);
}

}  // namespace mantlet::policy
