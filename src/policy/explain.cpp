#include "policy/explain.h"

#include <algorithm>

#include "base/text.h"
#include "policy/clause.h"

namespace mantlet::policy {
namespace {

constexpr std::string_view kTruthNames[] = {"false", "undecidable", "true"};
constexpr std::size_t kLongestQuote = 120;

std::string abbreviate(const Json& value) {
  const std::string text = value.dump();
  return text.size() <= kLongestQuote ? text : base::to_bounded_utf8(text, kLongestQuote) + "...";
}

// Quotes each value of the action once, however many rules test it.
class Quotes {
 public:
  explicit Quotes(const Json& action) : action_(action) {}

  const std::string& of(const Path& path) {
    const auto [entry, is_new] = by_path_.try_emplace(path.text());
    if (is_new) {
      Json scratch;
      const Json* value = path.find(action_, scratch);
      entry->second = value == nullptr ? "missing" : abbreviate(*value);
    }
    return entry->second;
  }

 private:
  const Json& action_;
  std::unordered_map<std::string, std::string> by_path_;
};

Json::Array explain_conditions(const Rule& rule, const Json& action, Quotes& quotes) {
  Json::Array conditions;
  Trial trial(action);
  Json scratch;
  for (const Clause& clause : rule.conditions.clauses()) {
    for (const Check& check : clause.checks) {
      const Truth truth = trial.test(check, clause.path.find(action, scratch));
      std::string found = quotes.of(clause.path);
      if (const auto* other = std::get_if<Path>(&check.prepared)) {
        found += ", and " + other->text() + " is " + quotes.of(*other);
      }
      conditions.emplace_back(
          Json::Object{{"path", clause.path.text()},
                       {"operator", check.name()},
                       {"operand", check.operand()},
                       {"result", kTruthNames[static_cast<int>(truth)]},
                       {"text", clause.path.text() + " " + std::string(check.name()) + " " +
                                    abbreviate(check.operand()) + ": it is " + found}});
    }
  }
  return conditions;
}

std::string why_outranked(const Rule& rule, const Rule& winner) {
  const std::string start = "The rule " + winner.id;
  if (winner.effect != rule.effect) return start + " has a stricter effect.";
  if (winner.priority != rule.priority) return start + " has a higher priority.";
  return start + " has the same effect and priority, and its id sorts first.";
}

std::string verdict(const Rule& rule, Truth truth, const Rule* winner) {
  if (truth == Truth::False) return "A condition is false.";
  if (!rule.applies_if(truth))
    return "A condition is undecidable, which is false in an allow rule.";
  if (&rule != winner) return why_outranked(rule, *winner);
  if (truth == Truth::True) return "No matching rule outranks it.";
  return "A condition is undecidable, which is true in a rule that restricts.";
}

std::string summarize(const Decision& decision, const Rule* winner, std::size_t matches) {
  if (winner == nullptr) return decision.message;
  if (decision.rule_id != winner->id) {
    return decision.message + " That overrules " + winner->id + ", the first of the rules.";
  }
  if (matches == 1) return winner->id + " is the only rule that matches.";
  return winner->id + " is the first of " + std::to_string(matches) +
         " matching rules, by strictest effect, then highest priority, then id.";
}

}  // namespace

Json explain(const Policy& policy, const Json& action, const Evidence& evidence) {
  const Decision decision = decide(policy, action, evidence);
  Quotes quotes(action);
  const Rule* winner = nullptr;
  std::size_t matches = 0;
  Json::Array rules;
  for (const Rule& rule : policy.rules()) {
    const Truth truth = rule.conditions.test(action);
    const bool matched = rule.applies_if(truth);
    if (matched && ++matches == 1) winner = &rule;
    Json entry = Json::Object{{"id", rule.id},
                              {"effect", name_of(rule.effect)},
                              {"priority", rule.priority},
                              {"matched", matched},
                              {"decided", &rule == winner && decision.rule_id == rule.id},
                              {"reason", verdict(rule, truth, winner)},
                              {"conditions", explain_conditions(rule, action, quotes)}};
    if (const int line = rule.node.diagnostic("").line; line > 0) entry.set("line", line);
    rules.push_back(std::move(entry));
  }
  return Json::Object{{"decision", decision.to_json()},
                      {"summary", summarize(decision, winner, matches)},
                      {"labels", Json::Array(decision.labels.begin(), decision.labels.end())},
                      {"rules", std::move(rules)}};
}

}  // namespace mantlet::policy
