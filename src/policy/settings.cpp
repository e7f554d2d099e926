#include "policy/settings.h"

#include "policy/reading.h"

namespace mantlet::policy {
namespace {

using document::Node;

constexpr std::int64_t kDaySeconds = 86'400;
constexpr std::int64_t kLargestCount = (std::int64_t{1} << 53) - 1;
constexpr std::size_t kMostControls = 128;

constexpr std::string_view kScopeNames[] = {"global",  "principal",  "agent",       "tenant",
                                            "session", "task",       "environment", "server",
                                            "tool",    "destination"};

std::optional<std::int64_t> find_integer(const Node& owner, std::string_view key,
                                         std::int64_t least, std::int64_t most) {
  const std::optional<Node> node = owner.find(key);
  if (!node) return std::nullopt;
  return node->integer(least, most);
}

bool find_flag(const Node& owner, std::string_view key, bool fallback) {
  const std::optional<Node> node = owner.find(key);
  return node ? node->boolean() : fallback;
}

// For a key that is either "deny" or a `lenient` word.
Effect find_fallback(const Node& owner, std::string_view key, std::string_view lenient = "allow",
                     Effect unset = Effect::Deny) {
  const std::optional<Node> node = owner.find(key);
  if (!node) return unset;
  const std::string_view words[] = {lenient, "deny"};
  return node->choice(words) == 0 ? Effect::Allow : Effect::Deny;
}

void read_scope(const Node& owner, Scope& scope) {
  const std::optional<Node> list = owner.find("scope");
  if (!list) return;
  for (const Node& item : list->items()) {
    item.choice(kScopeNames);
  }
  scope = read_names(*list);
  if (scope.empty()) list->fail("name at least one scope, such as global");
}

Quota read_quota(const Node& node) {
  constexpr std::string_view kMetrics[] = {"calls", "cost", "monetary"};
  node.allow_keys(
      {"id", "metric", "limit", "windowSeconds", "scope", "currency", "onMissing", "when"});
  Quota quota{.id = node.at("id").text(),
              .metric = static_cast<Quota::Metric>(node.at("metric").choice(kMetrics)),
              .limit = node.at("limit").number(),
              .window_seconds = node.at("windowSeconds").integer(1, 30 * kDaySeconds),
              .counts_missing_as_zero = find_fallback(node, "onMissing", "zero") == Effect::Allow,
              .when = read_conditions(node)};
  if (quota.limit <= 0) node.at("limit").fail("expected a number above 0");
  read_scope(node, quota.scope);
  if (const auto currency = node.find("currency")) {
    if (quota.metric == Quota::Metric::Calls) currency->fail("a quota of calls has no currency");
    quota.currency = read_text(*currency, 1, 16);
  }
  return quota;
}

std::optional<LoopDetection> read_loop_detection(const Node& node) {
  node.allow_keys(
      {"enabled", "windowSeconds", "historySize", "maxRepeatedAction", "maxOscillations", "scope"});
  LoopDetection loops;
  const auto read = [&node](std::int64_t& setting, std::string_view key, int least, int most) {
    setting = find_integer(node, key, least, most).value_or(setting);
  };
  read(loops.window_seconds, "windowSeconds", 1, kDaySeconds);
  read(loops.history_size, "historySize", 4, 256);
  read(loops.max_repeated_action, "maxRepeatedAction", 1, 128);
  read(loops.max_oscillations, "maxOscillations", 1, 64);
  read_scope(node, loops.scope);
  if (!find_flag(node, "enabled", true)) return std::nullopt;
  return loops;
}

CircuitBreaker read_breaker(const Node& node) {
  node.allow_keys(
      {"id", "failureThreshold", "recoverySeconds", "halfOpenMaxCalls", "scope", "when"});
  CircuitBreaker breaker{
      .id = node.at("id").text(),
      .failure_threshold = node.at("failureThreshold").integer(1, 100'000),
      .recovery_seconds = node.at("recoverySeconds").integer(1, kDaySeconds),
      .half_open_max_calls = find_integer(node, "halfOpenMaxCalls", 1, 1000).value_or(1),
      .when = read_conditions(node)};
  read_scope(node, breaker.scope);
  return breaker;
}

}  // namespace

RuntimeSettings read_runtime(const Node& node, Mode mode) {
  node.allow_keys({"onEvaluationError", "onDecisionTimeout", "onOutputFilterError",
                   "onApprovalProviderError", "onRuntimeStoreError", "onTelemetryError",
                   "requireDistributedStore", "maxDecisionMs", "maxDepth", "maxRetries",
                   "maxToolCallsPerTask", "maxToolCallsPerSession", "maxConsecutiveToolCalls",
                   "quotas", "loopDetection", "circuitBreakers"});
  const auto unless_strict = [&](std::string_view key) {
    const Effect given = find_fallback(node, key);
    return mode == Mode::Strict ? Effect::Deny : given;
  };
  RuntimeSettings runtime{
      .on_evaluation_error = find_fallback(node, "onEvaluationError"),
      .on_decision_timeout = find_fallback(node, "onDecisionTimeout"),
      .on_output_filter_error = unless_strict("onOutputFilterError"),
      .on_approval_provider_error = unless_strict("onApprovalProviderError"),
      .on_runtime_store_error = unless_strict("onRuntimeStoreError"),
      .on_telemetry_error = find_fallback(node, "onTelemetryError", "continue", Effect::Allow),
      .requires_distributed_store = find_flag(node, "requireDistributedStore", false),
      .max_decision_ms = find_integer(node, "maxDecisionMs", 1, 60'000),
      .max_depth = find_integer(node, "maxDepth", 1, 256),
      .max_retries = find_integer(node, "maxRetries", 0, 1000),
      .max_tool_calls_per_task = find_integer(node, "maxToolCallsPerTask", 1, kLargestCount),
      .max_tool_calls_per_session = find_integer(node, "maxToolCallsPerSession", 1, kLargestCount),
      .max_consecutive_tool_calls =
          find_integer(node, "maxConsecutiveToolCalls", 1, kLargestCount)};

  if (const auto list = node.find("quotas")) {
    for (const Node& item : read_identified(*list, kMostControls)) {
      runtime.quotas.push_back(read_quota(item));
    }
  }
  if (const auto loops = node.find("loopDetection")) {
    runtime.loop_detection = read_loop_detection(*loops);
  }
  if (const auto list = node.find("circuitBreakers")) {
    for (const Node& item : read_identified(*list, kMostControls)) {
      runtime.circuit_breakers.push_back(read_breaker(item));
    }
  }
  return runtime;
}

IntegritySettings read_integrity(const Node& node, Mode mode) {
  node.allow_keys({"requireLockfile", "onUnknownServer", "onUnknownTool", "onDescriptionChange",
                   "onSchemaChange", "onCapabilityExpansion"});
  const auto effect = [&](std::string_view key) {
    if (const auto given = node.find(key)) return read_effect(*given);
    return mode == Mode::Strict ? Effect::Deny : Effect::Allow;
  };
  return {.requires_lockfile = find_flag(node, "requireLockfile", false),
          .on_unknown_server = effect("onUnknownServer"),
          .on_unknown_tool = effect("onUnknownTool"),
          .on_description_change = effect("onDescriptionChange"),
          .on_schema_change = effect("onSchemaChange"),
          .on_capability_expansion = effect("onCapabilityExpansion")};
}

}  // namespace mantlet::policy
