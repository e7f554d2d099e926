#include "policy/rule.h"

#include <algorithm>

#include "policy/reading.h"
#include "value/canonical.h"

namespace mantlet::policy {
namespace {

using document::Node;

constexpr std::int64_t kHighestPriority = 100'000;
constexpr std::int64_t kLongestApprovalSeconds = 30 * 86'400;
constexpr std::string_view kApprovalScopes[] = {"once", "session", "task"};

ApprovalSettings read_approval(const Node& node) {
  node.allow_keys({"provider", "expiresInSeconds", "scope", "maxUses", "bind", "approvers"});
  ApprovalSettings approval;
  if (const auto provider = node.find("provider"))
    approval.provider = read_text(*provider, 1, 1000);
  if (const auto seconds = node.find("expiresInSeconds")) {
    approval.expires_in_seconds = seconds->integer(1, kLongestApprovalSeconds);
  }
  const std::optional<Node> scope = node.find("scope");
  if (scope) approval.scope = kApprovalScopes[scope->choice(kApprovalScopes)];
  const bool is_once = approval.scope == "once";

  if (const auto uses = node.find("maxUses")) {
    const std::int64_t given = uses->integer(1, 100);
    if (scope && is_once && given != 1) uses->fail("maxUses must be 1 when the scope is once");
    if (!is_once) approval.max_uses = given;
  }
  if (const auto bind = node.find("bind")) {
    approval.bind = read_names(*bind, 32);
    const std::string needed = approval.scope + ".id";
    if (!is_once && !std::ranges::contains(*approval.bind, needed)) {
      bind->fail("with the scope " + approval.scope + ", bind must include " + needed);
    }
  }
  if (const auto approvers = node.find("approvers")) {
    approval.approvers = read_names(*approvers);
    if (approval.approvers.empty()) approvers->fail("name at least one role, or leave this out");
  }
  return approval;
}

Json::Array read_obligations(const Node& list) {
  for (const Node& obligation : list.items()) {
    obligation.allow_keys({"type", "config"});
    read_text(obligation.at("type"), 1, 1000);
  }
  return list.json().as_array();
}

std::string default_message(const Rule& rule) {
  constexpr std::string_view kVerbs[] = {"allow", "require approval for", "deny"};
  return "Rule " + rule.id + " says to " + std::string(kVerbs[static_cast<int>(rule.effect)]) +
         " this action.";
}

}  // namespace

bool Rule::outranks(const Rule& other) const {
  if (effect != other.effect) return effect > other.effect;
  if (priority != other.priority) return priority > other.priority;
  return value::collates_before(id, other.id);
}

Rule read_rule(const Node& node) {
  node.allow_keys({"id", "effect", "priority", "when", "constraints", "message", "obligations",
                   "approval", "addLabels"});
  Rule rule{.node = node,
            .id = node.at("id").text(),
            .effect = read_effect(node.at("effect")),
            .conditions = read_conditions(node)};
  if (const auto priority = node.find("priority")) {
    rule.priority = priority->integer(-kHighestPriority, kHighestPriority);
  }
  const std::optional<Node> message = node.find("message");
  rule.message = message ? read_text(*message, 0, 1000) : default_message(rule);
  if (const auto list = node.find("obligations")) rule.obligations = read_obligations(*list);
  if (const auto labels = node.find("addLabels")) rule.labels = read_names(*labels);
  if (const auto approval = node.find("approval")) rule.approval = read_approval(*approval);
  if (rule.effect == Effect::RequireApproval && !rule.approval) {
    node.fail("a require_approval rule needs the key \"approval\", which may be {}");
  }
  return rule;
}

}  // namespace mantlet::policy
