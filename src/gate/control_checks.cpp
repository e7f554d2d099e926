#include "gate/control_checks.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "base/clock.h"
#include "gate/grants.h"

namespace mantlet::gate {
namespace {

using Finding = std::optional<Breach>;
using Limit = std::optional<std::int64_t>;
using Metric = policy::Quota::Metric;

// A rule whose id is its control's name.
Breach breach_of(const std::string& control, std::string reason_code, std::string message) {
  return {control, control, std::move(reason_code), std::move(message)};
}

Breach missing_scope(const std::string& control, std::string_view name) {
  return breach_of(control, "runtime.scope_context_missing",
                   std::format("{} is counted by {}, and the call has none.", control, name));
}

Breach with_figures(Breach breach, std::int64_t current, std::int64_t limit) {
  breach.current = static_cast<double>(current);
  breach.limit = static_cast<double>(limit);
  return breach;
}

// Null counts as absent, as it does in rules.
std::optional<Json> stated(const ScopedCall& call, std::string_view path) {
  std::optional<Json> value = policy::value_at(call.action, path);
  return value && value->is_null() ? std::nullopt : value;
}

Finding check_ceiling(const ScopedCall& call, std::string_view path, Limit limit, Breach breach) {
  const std::optional<Json> value = limit ? stated(call, path) : std::nullopt;
  if (!value) return std::nullopt;
  breach.limit = static_cast<double>(*limit);
  if (!value->is_number()) {
    breach.message = std::format("{} is not a number.", path);
    return breach;
  }
  breach.current = value->as_number();
  if (breach.current <= breach.limit) return std::nullopt;
  breach.message = std::format("{} is {}, above the limit of {}.", path, value->dump(), *limit);
  return breach;
}

Finding check_breaker(const ScopedCall& call, const policy::CircuitBreaker& breaker) {
  if (!call.may_meet(breaker.when)) return std::nullopt;
  const std::string control = "circuit." + breaker.id;
  const auto cell = call.cell("circuit", breaker.id, breaker.scope);
  if (!cell) return missing_scope(control, cell.error());
  const std::optional<Circuit> circuit = pass_breaker(*cell, breaker);
  if (!circuit) return std::nullopt;

  Breach breach = breach_of(control, "runtime.circuit_open",
                            std::format("The circuit breaker {} is open. Try again at {}.",
                                        breaker.id, base::to_timestamp(circuit->retry_at)));
  breach.reset_at = circuit->retry_at;
  breach.circuit_state = circuit->probes > 0 ? "half_open" : "open";
  return with_figures(std::move(breach), circuit->failures, breaker.failure_threshold);
}

Finding check_streak(const ScopedCall& call, Limit limit) {
  if (!limit) return std::nullopt;
  const std::string control = "maxConsecutiveToolCalls";
  const auto cell = call.cell("sequence", "consecutive-tools", call.history_scope());
  if (!cell) return missing_scope(control, cell.error());
  const std::string_view tool = policy::text_at(call.action, "tool.name");
  const std::int64_t length = extend_streak(*cell, tool, *limit + 1, kDayMs);
  if (length <= *limit) return std::nullopt;
  return with_figures({control, "max_consecutive_tool_calls", "runtime.consecutive_tool_limit",
                       std::format("The limit on calls of one tool in a row is {}.", *limit)},
                      length, *limit);
}

bool ends_alternating(const Json::Array& history, std::int64_t length) {
  if (std::ssize(history) < length) return false;
  const auto first = history.end() - length;
  return first[0] != first[1] && std::equal(first + 2, history.end(), first);
}

Finding check_loop(const ScopedCall& call, const std::optional<policy::LoopDetection>& loop) {
  if (!loop) return std::nullopt;
  const std::string control = "loopDetection";
  const auto cell =
      call.cell("sequence", "actions", loop->scope.empty() ? call.history_scope() : loop->scope);
  if (!cell) return missing_scope(control, cell.error());
  const std::int64_t swings = loop->max_oscillations + 1;
  const Json::Array history =
      extend_history(*cell, fingerprint(call.action), std::max(loop->history_size, 2 * swings),
                     loop->window_seconds * 1000);

  const std::int64_t repeats = std::ranges::count(history, history.back());
  if (repeats > loop->max_repeated_action) {
    return with_figures({control, "loop_detection", "runtime.loop_detected",
                         std::format("The same call has been made {} times.", repeats)},
                        repeats, loop->max_repeated_action);
  }
  if (!ends_alternating(history, 2 * swings)) return std::nullopt;
  return with_figures({control, "loop_detection", "runtime.oscillation_detected",
                       std::format("The same two calls have alternated {} times.", swings)},
                      swings, loop->max_oscillations);
}

Finding check_counter(const ScopedCall& call, const std::string& control,
                      const policy::Scope& scope, double amount, double limit,
                      std::int64_t window_ms) {
  const auto cell = call.cell("counter", control, scope);
  if (!cell) return missing_scope(control, cell.error());
  const Charge charge = charge_counter(*cell, amount, limit, window_ms);
  if (charge.is_accepted) return std::nullopt;

  Breach breach = breach_of(control, "quota.exceeded",
                            std::format("The call would exceed {}, of which {} of {} is used.",
                                        control, Json(charge.total).dump(), Json(limit).dump()));
  breach.current = charge.total;
  breach.limit = limit;
  breach.reset_at = charge.reset_at;
  return breach;
}

Finding check_calls_per(const ScopedCall& call, const std::string& name, Limit limit) {
  if (!limit) return std::nullopt;
  return check_counter(call, "calls_per_" + name, {name}, 1, static_cast<double>(*limit), kDayMs);
}

Finding check_quota(const ScopedCall& call, const policy::Quota& quota) {
  if (!call.may_meet(quota.when)) return std::nullopt;
  const std::string control = "quota." + quota.id;
  const std::string_view path = quota.metric == Metric::Cost ? "usage.cost" : "usage.monetaryValue";
  const std::optional<Json> amount = quota.metric == Metric::Calls ? Json(1) : stated(call, path);
  if (!amount) {
    if (quota.counts_missing_as_zero) return std::nullopt;
    return breach_of(control, "runtime.usage_missing",
                     std::format("{} needs {}, and the call has none.", control, path));
  }
  if (!amount->is_number() || !std::isfinite(amount->as_number()) || amount->as_number() < 0) {
    return breach_of(control, "runtime.usage_invalid",
                     std::format("{} must be a finite number, and not negative.", path));
  }
  if (quota.currency && policy::text_at(call.action, "usage.currency") != *quota.currency) {
    return breach_of(control, "runtime.currency_mismatch",
                     std::format("{} needs usage.currency to be {}.", control, *quota.currency));
  }
  return check_counter(call, control, quota.scope, amount->as_number(), quota.limit,
                       quota.window_seconds * 1000);
}

}  // namespace

Finding first_breach(const policy::RuntimeSettings& settings, const ScopedCall& call) {
  const Breach too_deep{"maxDepth", "max_depth", "runtime.depth_exceeded"};
  const Breach too_often{"maxRetries", "max_retries", "runtime.retry_exceeded"};
  if (auto found = check_ceiling(call, "trace.depth", settings.max_depth, too_deep)) return found;
  if (auto found = check_ceiling(call, "usage.retry", settings.max_retries, too_often))
    return found;
  for (const policy::CircuitBreaker& breaker : settings.circuit_breakers) {
    if (auto found = check_breaker(call, breaker)) return found;
  }
  if (auto found = check_streak(call, settings.max_consecutive_tool_calls)) return found;
  if (auto found = check_loop(call, settings.loop_detection)) return found;
  if (auto found = check_calls_per(call, "task", settings.max_tool_calls_per_task)) return found;
  if (auto found = check_calls_per(call, "session", settings.max_tool_calls_per_session)) {
    return found;
  }
  for (const policy::Quota& quota : settings.quotas) {
    if (auto found = check_quota(call, quota)) return found;
  }
  return std::nullopt;
}

}  // namespace mantlet::gate
