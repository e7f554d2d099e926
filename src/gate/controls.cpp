#include "gate/controls.h"

#include <utility>

#include "base/clock.h"
#include "gate/control_checks.h"
#include "store/location.h"

namespace mantlet::gate {
namespace {

Json to_safety_report(const std::optional<Breach>& breach, std::string_view store_kind) {
  Json report = Json::Object{{"status", breach ? "denied" : "allowed"},
                             {"control", breach ? breach->control : "runtimeGuard"},
                             {"store", store_kind},
                             {"distributed", store::is_distributed(store_kind)}};
  if (!breach) return report;
  if (breach->current) report.set("current", *breach->current);
  if (breach->limit) report.set("limit", *breach->limit);
  if (breach->reset_at) report.set("resetAt", base::to_timestamp(*breach->reset_at));
  if (!breach->circuit_state.empty()) report.set("circuitState", breach->circuit_state);
  return report;
}

}  // namespace

Controls::Controls(const policy::RuntimeSettings& settings, std::string key_prefix,
                   std::string_view store_kind)
    : settings_(&settings),
      key_prefix_(std::move(key_prefix)),
      store_kind_(store_kind),
      has_any_(settings.max_depth || settings.max_retries || !stateful().empty()) {}

std::vector<std::string> Controls::stateful() const {
  std::vector<std::string> names;
  if (settings_->max_tool_calls_per_task) names.emplace_back("maxToolCallsPerTask");
  if (settings_->max_tool_calls_per_session) names.emplace_back("maxToolCallsPerSession");
  if (settings_->max_consecutive_tool_calls) names.emplace_back("maxConsecutiveToolCalls");
  if (!settings_->quotas.empty()) names.emplace_back("quotas");
  if (settings_->loop_detection) names.emplace_back("loopDetection");
  if (!settings_->circuit_breakers.empty()) names.emplace_back("circuitBreakers");
  return names;
}

void Controls::admit(store::Transaction& transaction, const Json& action,
                     policy::Decision& decision, std::int64_t now) const {
  if (!has_any_) return;
  const auto breach = first_breach(*settings_, {transaction, key_prefix_, action, now});
  if (breach) {
    decision.overrule(policy::Effect::Deny, "runtime." + breach->rule, breach->reason_code,
                      breach->message);
  }
  decision.details.set("runtimeSafety", to_safety_report(breach, store_kind_));
}

void Controls::record(store::Transaction& transaction, const Json& action, bool succeeded,
                      std::int64_t now) const {
  const ScopedCall call{transaction, key_prefix_, action, now};
  for (const policy::CircuitBreaker& breaker : settings_->circuit_breakers) {
    if (!call.may_meet(breaker.when)) continue;
    const auto cell = call.cell("circuit", breaker.id, breaker.scope);
    if (cell) tell_breaker(*cell, breaker, succeeded);
  }
}

}  // namespace mantlet::gate
