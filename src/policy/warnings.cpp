#include "policy/warnings.h"

#include <algorithm>
#include <set>

#include "base/spelling.h"
#include "policy/misreadings.h"
#include "policy/reasoning.h"
#include "policy/rule_index.h"

namespace mantlet::policy {
namespace {

using document::Diagnostic;

// A longer path is not turned into an example, which would nest as deep.
constexpr std::size_t kMostSteps = 64;

class Reviewer {
 public:
  explicit Reviewer(const Policy& policy) : policy_(policy) {
    for (const Rule& rule : policy.rules()) {
      labels_.insert_range(rule.labels);
    }
  }

  void review(const Rule& rule) {
    const bool can_match = review(rule.conditions, "rule " + rule.id, rule.effect != Effect::Allow);
    if (const Rule* stricter = can_match ? find_shadow(rule) : nullptr) {
      warn(rule.node, "rule " + rule.id + " can never decide: whatever it matches, the " +
                          std::string(name_of(stricter->effect)) + " rule " + stricter->id +
                          " matches too");
    }
    if (rule.approval && rule.effect != Effect::RequireApproval) {
      warn(rule.node.at("approval"), "this does nothing unless the effect is require_approval");
    }
  }

  // False if they can never match.
  bool review(const Conditions& conditions, const std::string& owner, bool restricts = true) {
    bool can_match = true;
    for (const auto& [path, demands] : demands_by_path(conditions.clauses())) {
      review_operands(demands, restricts);
      const std::optional<std::string> reason = why_never(demands);
      if (reason) {
        warnings_.push_back(
            demands.clause->node.key_diagnostic(owner + " can never match: " + *reason));
        can_match = false;
      } else if (!kind_at(demands.clause->path)) {
        warnings_.push_back(demands.clause->node.key_diagnostic(no_such(demands.clause->path)));
      }
    }
    return can_match;
  }

  void review_path(const document::Node& node) {
    const Path path(node.text());
    if (!kind_at(path)) warn(node, no_such(path));
  }

  std::vector<Diagnostic> take() {
    const auto position = [](const Diagnostic& one) { return std::pair(one.line, one.column); };
    std::ranges::stable_sort(warnings_, {}, position);
    return std::move(warnings_);
  }

 private:
  static std::string no_such(const Path& path) {
    return "an action has no " + Json(path.text()).dump() + "; did you mean " +
           Json(nearest_path(path)).dump() + "?";
  }

  void warn(const document::Node& node, std::string message) {
    warnings_.push_back(node.diagnostic(std::move(message)));
  }

  std::optional<std::string> why_never(const Demands& demands) const {
    const Path& path = demands.clause->path;
    const std::optional<Kind> kind = kind_at(path);
    for (const Check* check : demands.checks) {
      const Json no_action;
      if (!kind && Trial(no_action).test(*check, nullptr) == Truth::False) return no_such(path);
      if (path.text() != "labels") continue;
      if (auto reason = why_never_labelled(*check)) return reason;
    }
    return demands.contradiction(kind.value_or(Kind::Any));
  }

  std::optional<std::string> why_never_labelled(const Check& check) const {
    if (check.op != Operator::ContainsAny && check.op != Operator::ContainsAll) return std::nullopt;
    const auto is_added = [this](const Json& label) {
      return label.is_string() && labels_.contains(label.as_string());
    };
    const Json::Array& wanted = check.operand().as_array();
    const auto unknown = std::ranges::find_if_not(wanted, is_added);
    if (unknown == wanted.end()) return std::nullopt;
    if (check.op == Operator::ContainsAny && std::ranges::any_of(wanted, is_added))
      return std::nullopt;

    std::string reason = "no rule adds the label " + unknown->dump();
    if (labels_.empty() || !unknown->is_string()) return reason;
    const std::vector<std::string_view> known(labels_.begin(), labels_.end());
    return reason + "; did you mean " +
           Json(base::nearest_word(unknown->as_string(), known)).dump() + "?";
  }

  void review_operands(const Demands& demands, bool restricts) {
    const bool is_parsed = std::ranges::any_of(demands.checks, [](const Check* check) {
      return check->op == Operator::PathWithin || check->op == Operator::Glob ||
             check->op == Operator::HostIn;
    });
    for (const Check* check : demands.checks) {
      if (check->op == Operator::EqualsContext) review_path(check->node);
      for (const document::Node& text : check->texts()) {
        const Usage usage{demands.clause->path, check->op, text.json().as_string(), is_parsed,
                          restricts};
        if (auto advice = misreading_of(usage)) warn(text, std::move(*advice));
      }
      if (const auto* inner = std::get_if<std::vector<Clause>>(&check->prepared)) {
        for (const auto& [path, of_element] : demands_by_path(*inner)) {
          review_operands(of_element, restricts);
        }
      }
    }
  }

  // A stricter rule that matches whenever this one does.
  const Rule* find_shadow(const Rule& rule) const {
    const auto known = demands_by_path(rule.conditions.clauses());
    Json example = Json::Object{};
    for (const auto& [text, demands] : known) {
      const Path& path = demands.clause->path;
      if (path.steps().size() <= kMostSteps) path.assign(example, demands.example());
    }
    const auto is_implied = [&known](const Clause& clause) {
      const auto demands = known.find(clause.path.text());
      const auto follows = [&demands](const Check& check) { return demands->second.imply(check); };
      return demands != known.end() && std::ranges::all_of(clause.checks, follows);
    };
    for (const std::size_t place : policy_.index().candidates(example)) {
      const Rule& other = policy_.rules()[place];
      if (other.effect <= rule.effect) break;
      // It still labels the calls that are approved.
      if (other.effect == Effect::RequireApproval && !rule.labels.empty()) break;
      if (std::ranges::all_of(other.conditions.clauses(), is_implied)) return &other;
    }
    return nullptr;
  }

  const Policy& policy_;
  std::set<std::string_view> labels_;
  std::vector<Diagnostic> warnings_;
};

}  // namespace

std::vector<Diagnostic> find_warnings(const Policy& policy) {
  Reviewer reviewer(policy);
  for (const Rule& rule : policy.rules()) {
    reviewer.review(rule);
  }
  for (const Quota& quota : policy.runtime().quotas) {
    reviewer.review(quota.when, "quota " + quota.id);
  }
  for (const CircuitBreaker& breaker : policy.runtime().circuit_breakers) {
    reviewer.review(breaker.when, "breaker " + breaker.id);
  }
  if (!policy.required_paths().empty()) {
    for (const document::Node& path : policy.document().at("identity").at("require").items()) {
      reviewer.review_path(path);
    }
  }
  return reviewer.take();
}

}  // namespace mantlet::policy
