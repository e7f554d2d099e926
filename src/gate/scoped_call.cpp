#include "gate/scoped_call.h"

#include <format>

#include "value/canonical.h"

namespace mantlet::gate {
namespace {

using policy::text_at;

// Empty if the action has none.
std::string scope_value(const Json& action, const std::string& name) {
  if (name == "global") return name;
  if (name == "environment") return std::string(text_at(action, name));
  if (name == "tool") return std::string(text_at(action, "tool.name"));
  if (name != "destination") return std::string(text_at(action, name + ".id"));
  const std::string_view value = text_at(action, "destination.value");
  return value.empty() ? "" : std::format("{}:{}", text_at(action, "destination.type"), value);
}

}  // namespace

bool ScopedCall::may_meet(const policy::Conditions& when) const {
  return when.test(action) != policy::Truth::False;
}

policy::Scope ScopedCall::history_scope() const {
  for (const char* name : {"task", "session"}) {
    if (!scope_value(action, name).empty()) return {name};
  }
  return {"principal", "agent", "environment"};
}

std::expected<Cell, std::string> ScopedCall::cell(std::string_view kind, std::string_view id,
                                                  const policy::Scope& scope) const {
  Json::Object values;
  for (const std::string& name : scope) {
    std::string value = scope_value(action, name);
    if (value.empty()) return std::unexpected(name);
    values.emplace_back(name, std::move(value));
  }
  const std::string scope_hash = value::hash(std::move(values));
  return Cell{transaction, std::format("{}:{}:{}:{}", key_prefix, kind, id, scope_hash), now};
}

}  // namespace mantlet::gate
