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
constexpr Operator kOnStarts[] = {Equals, NotEquals, In, NotIn, Prefix, Glob};
constexpr Operator kOnPatterns[] = {Matches};

// The texts with which these operators compare the value at `path`.
std::vector<Node> operands_at(const Policy& policy, std::string_view path,
                              std::span<const Operator> operators) {
  std::vector<Node> operands;
  const auto gather = [&](const Conditions& conditions) {
    for (const Clause& clause : conditions.clauses()) {
      if (clause.path.text() != path) continue;
      for (const Check& check : clause.checks) {
        if (std::ranges::contains(operators, check.op)) operands.append_range(check.texts());
      }
    }
  };
  std::ranges::for_each(policy.rules(), gather, &Rule::conditions);
  std::ranges::for_each(policy.runtime().quotas, gather, &Quota::when);
  std::ranges::for_each(policy.runtime().circuit_breakers, gather, &CircuitBreaker::when);
  return operands;
}

// The text with which a regular expression starts, as far as a server's id could go.
std::string literal_start_of(std::string_view pattern) {
  if (pattern.starts_with('^')) pattern.remove_prefix(1);
  std::string start(pattern.substr(0, std::min(pattern.find(".*"), pattern.find(".+"))));
  std::erase(start, '\\');
  return start;
}

std::optional<std::string> advice_on(std::string_view name, const ServerPrefixes& servers) {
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
  const auto review = [&](const Node& operand, std::string_view name) {
    if (auto advice = advice_on(name, servers)) {
      warnings.push_back(operand.diagnostic(std::move(*advice)));
    }
  };
  for (const Node& operand : operands_at(policy, "tool.name", kOnStarts)) {
    review(operand, operand.json().as_string());
  }
  for (const Node& operand : operands_at(policy, "tool.name", kOnPatterns)) {
    review(operand, literal_start_of(operand.json().as_string()));
  }
  return warnings;
}

std::set<std::string> tool_names_in(const Policy& policy) {
  std::set<std::string> names;
  for (const Node& operand : operands_at(policy, "tool.name", kOnWholeNames)) {
    names.insert(operand.json().as_string());
  }
  return names;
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
