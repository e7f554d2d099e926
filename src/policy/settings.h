// What a policy says beside its rules. docs/policy.md describes each key.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/conditions.h"

namespace mantlet::policy {

// From the mildest to the strictest.
enum class Effect { Allow, RequireApproval, Deny };
enum class Mode { Off, Monitor, Enforce, Strict };

inline constexpr std::string_view kEffectNames[] = {"allow", "require_approval", "deny"};
inline constexpr std::string_view kModeNames[] = {"off", "monitor", "enforce", "strict"};

inline std::string_view name_of(Effect effect) {
  return kEffectNames[static_cast<std::size_t>(effect)];
}

inline std::string_view name_of(Mode mode) {
  return kModeNames[static_cast<std::size_t>(mode)];
}

// Strict mode has already been applied to these.
struct IntegritySettings {
  bool requires_lockfile = false;
  Effect on_unknown_server = Effect::Allow;
  Effect on_unknown_tool = Effect::Allow;
  Effect on_description_change = Effect::Allow;
  Effect on_schema_change = Effect::Allow;
  Effect on_capability_expansion = Effect::Allow;
};

struct ApprovalSettings {
  std::optional<std::string> provider;
  std::optional<std::int64_t> expires_in_seconds;
  // "once", "session" or "task".
  std::string scope = "once";
  std::int64_t max_uses = 1;
  std::optional<std::vector<std::string>> bind;
  // Roles. With any, only the inbox decides.
  std::vector<std::string> approvers;
};

// Names such as "principal" and "tool".
using Scope = std::vector<std::string>;

struct Quota {
  enum class Metric { Calls, Cost, Monetary };

  std::string id;
  Metric metric = Metric::Calls;
  double limit = 0;
  std::int64_t window_seconds = 0;
  Scope scope{"principal", "agent", "environment", "tool"};
  std::optional<std::string> currency;
  bool counts_missing_as_zero = false;
  Conditions when;
};

struct LoopDetection {
  std::int64_t window_seconds = 300;
  std::int64_t history_size = 16;
  std::int64_t max_repeated_action = 3;
  std::int64_t max_oscillations = 3;
  // Empty for the default, which depends on the action.
  Scope scope;
};

struct CircuitBreaker {
  std::string id;
  std::int64_t failure_threshold = 0;
  std::int64_t recovery_seconds = 0;
  std::int64_t half_open_max_calls = 1;
  Scope scope{"server", "tool"};
  Conditions when;
};

struct RuntimeSettings {
  // Strict mode has already been applied to these.
  Effect on_evaluation_error = Effect::Deny;
  Effect on_decision_timeout = Effect::Deny;
  Effect on_output_filter_error = Effect::Deny;
  Effect on_approval_provider_error = Effect::Deny;
  Effect on_runtime_store_error = Effect::Deny;
  Effect on_telemetry_error = Effect::Allow;
  bool requires_distributed_store = false;

  std::optional<std::int64_t> max_decision_ms;
  std::optional<std::int64_t> max_depth;
  std::optional<std::int64_t> max_retries;
  std::optional<std::int64_t> max_tool_calls_per_task;
  std::optional<std::int64_t> max_tool_calls_per_session;
  std::optional<std::int64_t> max_consecutive_tool_calls;
  std::vector<Quota> quotas;
  // Absent also if it is not enabled.
  std::optional<LoopDetection> loop_detection;
  std::vector<CircuitBreaker> circuit_breakers;
};

}  // namespace mantlet::policy
