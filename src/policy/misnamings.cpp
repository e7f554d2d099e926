#include "policy/misnamings.h"

#include <algorithm>
#include <format>
#include <optional>
#include <ranges>
#include <span>

#include "base/spelling.h"
#include "policy/clause.h"

namespace mantlet::policy {
namespace {

using document::Diagnostic;
using document::Node;
using enum Operator;

constexpr Operator kOnWholeNames[] = {Equals, NotEquals, In, NotIn};
constexpr Operator kOnStarts[] = {Equals, NotEquals, In, NotIn, Prefix, Glob, Matches};

// The texts with which these operators compare the value at `path`.
std::vector<Node> operands_at(const Policy& policy, std::string_view path,
                              std::span<const Operator> operators) {
  std::vector<Node> operands;
  const auto gather = [&](const Conditions& conditions) {
    for (const Clause& clause : conditions.clauses()) {
      if (clause.path.text() != path) continue;
      for (const Check& check : clause.checks) {
        if (!std::ranges::contains(operators, check.op)) continue;
        if (check.operand().is_array()) operands.append_range(check.node.items());
        if (check.operand().is_string()) operands.push_back(check.node);
      }
    }
  };
  std::ranges::for_each(policy.rules(), gather, &Rule::conditions);
  std::ranges::for_each(policy.runtime().quotas, gather, &Quota::when);
  std::ranges::for_each(policy.runtime().circuit_breakers, gather, &CircuitBreaker::when);
  std::erase_if(operands, [](const Node& operand) { return !operand.json().is_string(); });
  return operands;
}

std::optional<std::string> advice_on(std::string_view name, const ServerPrefixes& servers) {
  if (name.starts_with('^')) name.remove_prefix(1);
  for (const auto& [id, for_clients] : servers) {
    for (const std::string& start : {for_clients, id + '.'}) {
      if (!name.starts_with(start)) continue;
      return std::format(
          "a policy sees no \"{}\" in a tool's name; leave it out, and write tool.namespace: {}",
          start, id);
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Diagnostic> find_qualified_names(const Policy& policy, const ServerPrefixes& servers) {
  std::vector<Diagnostic> warnings;
  for (const Node& operand : operands_at(policy, "tool.name", kOnStarts)) {
    if (auto advice = advice_on(operand.json().as_string(), servers)) {
      warnings.push_back(operand.diagnostic(std::move(*advice)));
    }
  }
  return warnings;
}

std::vector<Diagnostic> find_mistyped_servers(const Policy& policy, const ServerPrefixes& servers) {
  std::vector<Diagnostic> warnings;
  const auto ids = servers | std::views::keys;
  for (const char* path : {"server.id", "tool.namespace"}) {
    for (const Node& operand : operands_at(policy, path, kOnWholeNames)) {
      const std::string& typed = operand.json().as_string();
      if (servers.contains(typed)) continue;
      const auto meant = std::ranges::find_if(ids, std::bind_front(base::is_close, typed));
      if (meant == ids.end()) continue;
      warnings.push_back(operand.diagnostic(
          std::format("no server has this id; did you mean {}?", Json(*meant).dump())));
    }
  }
  return warnings;
}

}  // namespace mantlet::policy
