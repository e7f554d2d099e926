#include "run/continuation/state.h"

#include <gtest/gtest.h>

#include <random>

#include "mantlet/error.h"

namespace mantlet::run {
namespace {

using Status = LedgerCall::Status;
using wire::CallKind;

Request a_request() {
  return {.settings = std::make_shared<Settings>(), .source = "return 1"};
}

Ledger a_ledger() {
  Ledger ledger = Ledger::begin();
  ledger.calls = {
      {CallKind::Async, "a.b", "[[]]", Status::Fulfilled, "[7]", {}, {2, 1000}},
      {CallKind::Async, "a.b", "[[]]", Status::Rejected, "", {"Error", "no", "CODE"}, {1, 999}},
      {CallKind::Sync, "s.f", "[[1],5]", Status::Fulfilled, "-1"},
      {CallKind::LoadModule, "moduleLoader.load", R"(["m"])", Status::Fulfilled, R"("export {}")"},
      {CallKind::Async, "a.ask", "[[]]", Status::Interrupted, R"(["why"])"},
  };
  return ledger;
}

Ledger with_timers(Ledger ledger) {
  ledger.timers_created = 2;
  ledger.fired_timers = {{1, {3, 1001}}};
  ledger.pending_timers = {{2, 50}};
  ledger.console_lines = 4;
  return ledger;
}

TEST(State, SurvivesARoundTrip) {
  const Json state = write_state(with_timers(a_ledger()), a_request());
  EXPECT_EQ(write_state(read_state(state, a_request()), a_request()), state);
}

TEST(State, ItsTextKeepsSurrogatesAsTheyWere) {
  Ledger ledger = a_ledger();
  ledger.calls[0].value = R"(["\ud83d\ude00 \ud83d\u0001 \ude00"])";
  const Json state = parse_state(write_state(ledger, a_request()).dump());
  EXPECT_EQ(read_state(state, a_request()).calls[0].value, ledger.calls[0].value);
}

TEST(State, HasNoMemberOfOurOwnUnlessOneIsNeeded) {
  EXPECT_EQ(write_state(a_ledger(), a_request()).find("mantlet"), nullptr);
  EXPECT_NE(write_state(with_timers(a_ledger()), a_request()).find("mantlet"), nullptr);
}

TEST(State, IsBoundToTheInputButNotToTheOrderOfKeys) {
  Request request = a_request();
  request.input = R"([{"a":1,"b":2},1,2])";
  const Json state = write_state(a_ledger(), request);
  request.input = R"([{"b":1,"a":2},2,1])";
  EXPECT_NO_THROW(read_state(state, request));
  request.input = R"([{"a":1,"b":2},1,3])";
  EXPECT_THROW(read_state(state, request), Error);
}

TEST(State, RefusesAGapInTheSettlementOrder) {
  Ledger ledger = a_ledger();
  ledger.calls[0].settlement.order = 3;
  EXPECT_THROW(read_state(write_state(ledger, a_request()), a_request()), Error);
}

TEST(State, DamageIsEitherRefusedWithATypedErrorOrReplayable) {
  const std::string text = write_state(with_timers(a_ledger()), a_request()).dump();
  constexpr std::string_view kCharacters = "0129-.e\"[]{},:ax\\";
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string damaged = text;
    damaged[random() % damaged.size()] = kCharacters[random() % kCharacters.size()];
    try {
      std::string frames;
      EXPECT_EQ(append_replay(frames, read_state(parse_state(damaged), a_request())), 3) << damaged;
    } catch (const Error& error) {
      EXPECT_EQ(error.code, "RUN_PROTOCOL_ERROR");
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace mantlet::run
