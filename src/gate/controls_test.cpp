#include "gate/controls.h"

#include <gmock/gmock.h>

#include "gate/test_actions.h"
#include "value/canonical.h"

namespace mantlet::gate {
namespace {

constexpr std::string_view kAllowed = "allowed";

// The controls of one `runtime` block, over a store and a clock of their own.
struct Bench {
  explicit Bench(const std::string& runtime) : policy(policy_with("runtime: {" + runtime + "}")) {}

  // kAllowed, or the denial's rule and reason.
  std::string call(const std::string& changes = "") {
    const Json action = action_with(changes);
    decision = policy::decide(policy, action);
    store->write(store::Durability::Process,
                 [&](store::Transaction& in) { controls.admit(in, action, decision, now); });
    if (decision.goes_ahead()) return std::string(kAllowed);
    return decision.rule_id + ' ' + decision.reason_code;
  }

  void record(bool succeeded) {
    store->write(store::Durability::Process, [&](store::Transaction& in) {
      controls.record(in, action_with(), succeeded, now);
    });
  }

  const Json& safety() const { return decision.details.at("runtimeSafety"); }

  policy::Policy policy;
  std::shared_ptr<store::Store> store = store::open(std::string(store::kInMemory));
  Controls controls{policy.runtime(), "dvar:v1", "memory"};
  policy::Decision decision;
  std::int64_t now = 0;
};

std::string quota(const std::string& settings) {
  return "quotas: [{id: q, windowSeconds: 60, " + settings + "}]";
}

TEST(Controls, WithNoneADecisionIsLeftAlone) {
  Bench bench("");
  EXPECT_EQ(bench.call(), kAllowed);
  EXPECT_EQ(bench.decision.details.find("runtimeSafety"), nullptr);
}

TEST(Controls, DepthAndRetriesMayReachTheirLimits) {
  Bench bench("maxDepth: 2, maxRetries: 0");
  EXPECT_THAT(bench.controls.stateful(), ::testing::IsEmpty());
  EXPECT_EQ(bench.call("trace: {depth: 2}, usage: {retry: 0}"), kAllowed);
  EXPECT_EQ(bench.safety().at("control"), Json("runtimeGuard"));
  EXPECT_EQ(bench.call("trace: {depth: 3}"), "runtime.max_depth runtime.depth_exceeded");
  EXPECT_EQ(bench.call("trace: {depth: '1'}"), "runtime.max_depth runtime.depth_exceeded");
  EXPECT_EQ(bench.call("usage: {retry: 1}"), "runtime.max_retries runtime.retry_exceeded");
}

TEST(Controls, AQuotaCountsEachScopeInAFixedWindow) {
  Bench bench(quota("metric: calls, limit: 2, scope: [principal]"));
  EXPECT_EQ(bench.call(), kAllowed);
  bench.now = 59'999;
  EXPECT_EQ(bench.call(), kAllowed);
  EXPECT_EQ(bench.call(), "runtime.quota.q quota.exceeded");
  EXPECT_EQ(bench.safety().dump(),
            R"({"status":"denied","control":"quota.q","store":"memory","distributed":false,)"
            R"("current":2,"limit":2,"resetAt":"1970-01-01T00:01:00.000Z"})");
  const std::string scope = value::hash(Json::Object{{"principal", "ann"}});
  bench.store->read(
      [&](store::Reader& in) { EXPECT_TRUE(in.cell("dvar:v1:counter:quota.q:" + scope, 0)); });
  EXPECT_EQ(bench.call("principal: {id: bob}"), kAllowed);
  bench.now = 60'000;
  EXPECT_EQ(bench.call(), kAllowed);
}

TEST(Controls, MoneyDoesNotDriftAndARefusedChargeAddsNothing) {
  Bench bench(quota("metric: monetary, limit: 0.3"));
  EXPECT_EQ(bench.call("usage: {monetaryValue: 0.1}"), kAllowed);
  EXPECT_EQ(bench.call("usage: {monetaryValue: 0.21}"), "runtime.quota.q quota.exceeded");
  EXPECT_EQ(bench.call("usage: {monetaryValue: 0.2}"), kAllowed);
  EXPECT_NE(bench.call("usage: {monetaryValue: 0.000000001}"), kAllowed);

  Bench cents(quota("metric: cost, limit: 70"));
  for (int i = 0; i < 1000; ++i) {
    ASSERT_EQ(cents.call("usage: {cost: 0.07}"), kAllowed) << i;
  }
  EXPECT_NE(cents.call("usage: {cost: 0.01}"), kAllowed);
}

TEST(Controls, AQuotaNeedsSoundUsage) {
  Bench bench(quota("metric: monetary, limit: 9, currency: EUR"));
  EXPECT_EQ(bench.call(), "runtime.quota.q runtime.usage_missing");
  EXPECT_EQ(bench.call("usage: {monetaryValue: -1}"), "runtime.quota.q runtime.usage_invalid");
  EXPECT_EQ(bench.call("usage: {monetaryValue: '1'}"), "runtime.quota.q runtime.usage_invalid");
  EXPECT_EQ(bench.call("usage: {monetaryValue: 1}"), "runtime.quota.q runtime.currency_mismatch");
  EXPECT_EQ(bench.call("usage: {monetaryValue: 1, currency: EUR}"), kAllowed);
  EXPECT_EQ(Bench(quota("metric: cost, limit: 9, onMissing: zero")).call(), kAllowed);
}

TEST(Controls, AnUndecidableWhenApplies) {
  Bench bench(quota("metric: calls, limit: 1, when: {arguments.amount: {greaterThan: 9}}"));
  EXPECT_EQ(bench.call("arguments: {amount: 10}"), kAllowed);
  EXPECT_EQ(bench.call("arguments: {amount: 9}"), kAllowed);
  EXPECT_EQ(bench.call("arguments: {amount: '10'}"), "runtime.quota.q quota.exceeded");
}

TEST(Controls, TasksAreChargedBeforeSessionsWithNoRefund) {
  Bench bench("maxToolCallsPerTask: 2, maxToolCallsPerSession: 1");
  const std::string both = "task: {id: t}, session: {id: s}";
  EXPECT_EQ(bench.call(), "runtime.calls_per_task runtime.scope_context_missing");
  EXPECT_EQ(bench.call(both), kAllowed);
  EXPECT_EQ(bench.call(both), "runtime.calls_per_session quota.exceeded");
  EXPECT_EQ(bench.call(both), "runtime.calls_per_task quota.exceeded");
}

TEST(Controls, AnotherToolEndsAStreak) {
  Bench bench("maxConsecutiveToolCalls: 1");
  EXPECT_EQ(bench.call(), kAllowed);
  EXPECT_EQ(bench.call("arguments: {}"),
            "runtime.max_consecutive_tool_calls runtime.consecutive_tool_limit");
  EXPECT_EQ(bench.call("session: {id: s}"), kAllowed);
  EXPECT_EQ(bench.call("tool: {name: list}"), kAllowed);
  EXPECT_EQ(bench.call(), kAllowed);
}

TEST(Controls, ARepeatedCallIsALoopUntilTheHistoryLapses) {
  Bench bench("loopDetection: {maxRepeatedAction: 2, windowSeconds: 10}");
  EXPECT_EQ(bench.call("id: a"), kAllowed);
  EXPECT_EQ(bench.call("id: b"), kAllowed);
  EXPECT_EQ(bench.call("arguments: {}"), kAllowed);
  for (bench.now = 9000; bench.now <= 18'000; bench.now += 9000) {
    EXPECT_EQ(bench.call(), "runtime.loop_detection runtime.loop_detected");
  }
  bench.now = 28'000;
  EXPECT_EQ(bench.call(), kAllowed);
}

TEST(Controls, TwoCallsMayNotAlternateForLong) {
  Bench bench("loopDetection: {maxRepeatedAction: 9, maxOscillations: 2, historySize: 4}");
  for (const char* changes : {"", "arguments: 1", "", "arguments: 1", ""}) {
    EXPECT_EQ(bench.call(changes), kAllowed);
  }
  EXPECT_EQ(bench.call("arguments: 1"), "runtime.loop_detection runtime.oscillation_detected");
  EXPECT_EQ(bench.call("arguments: 2"), kAllowed);
}

class Breaker : public ::testing::Test {
 protected:
  void trip() {
    bench.record(false);
    bench.record(false);
  }

  // How many calls it admits now.
  int admitted(const char* state_after) {
    int count = 0;
    while (count < 5 && bench.call() == kAllowed) {
      ++count;
    }
    EXPECT_EQ(bench.decision.rule_id, "runtime.circuit.b");
    EXPECT_EQ(bench.decision.reason_code, "runtime.circuit_open");
    EXPECT_EQ(bench.safety().at("circuitState"), Json(state_after));
    return count;
  }

  Bench bench{
      "circuitBreakers: [{id: b, failureThreshold: 2, recoverySeconds: 1, halfOpenMaxCalls: 2}]"};
};

TEST_F(Breaker, OpensOnConsecutiveFailuresOnly) {
  for (const bool succeeded : {false, true, false}) {
    bench.record(succeeded);
  }
  EXPECT_EQ(bench.call(), kAllowed);
  bench.now = 60'000;
  bench.record(false);
  EXPECT_EQ(admitted("open"), 0);
  EXPECT_EQ(bench.call("tool: {name: list}"), kAllowed);
}

TEST_F(Breaker, AProbeReopensOrClosesIt) {
  trip();
  bench.now = 1000;
  EXPECT_EQ(admitted("half_open"), 2);
  bench.record(false);
  bench.now = 1999;
  EXPECT_EQ(admitted("open"), 0);
  bench.now = 2000;
  EXPECT_EQ(admitted("half_open"), 2);
  bench.record(true);
  EXPECT_EQ(bench.call(), kAllowed);
}

TEST_F(Breaker, ProbesThatNeverReportDoNotWedgeIt) {
  trip();
  for (const std::int64_t now : {1000, 2000}) {
    bench.now = now;
    EXPECT_EQ(admitted("half_open"), 2);
  }
}

}  // namespace
}  // namespace mantlet::gate
