#include "telemetry/trace_context.h"

#include <gtest/gtest.h>

namespace mantlet::telemetry {
namespace {

std::string header(const std::string& version, const std::string& flags) {
  return version + "-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-" + flags;
}

std::string state_of(const std::string& tracestate) {
  return TraceContext::parse(header("00", "01"), tracestate).value().state;
}

TEST(TraceContext, OnlyTheLowestFlagMeansSampled) {
  EXPECT_EQ(TraceContext::parse(header("00", "0b"), "").value().traceparent(), header("00", "01"));
  EXPECT_EQ(TraceContext::parse(header("00", "1a"), "").value().traceparent(), header("00", "00"));
}

TEST(TraceContext, ALaterVersionMayAddFields) {
  EXPECT_EQ(TraceContext::parse(header("cc", "01-more"), "").value().traceparent(),
            header("00", "01"));
  EXPECT_FALSE(TraceContext::parse(header("cc", "01more"), ""));
  EXPECT_FALSE(TraceContext::parse(header("00", "01-more"), ""));
}

TEST(TraceContext, InvalidParentsAreIgnored) {
  for (const std::string& invalid :
       {std::string(), header("ff", "01"), header("00", "1"), header("00", "0A"),
        header("0g", "01"), "00-" + std::string(32, '0') + "-00f067aa0ba902b7-01",
        "00-4bf92f3577b34da6a3ce929d0e0e4736-" + std::string(16, '0') + "-01"}) {
    EXPECT_FALSE(TraceContext::parse(invalid, "a=b")) << invalid;
  }
}

TEST(TraceContext, StateIsKeptOnlyIfAllOfItIsValid) {
  EXPECT_EQ(state_of("a=1 ,,\tt@v=x y"), "a=1,t@v=x y");
  for (const char* invalid : {"a=1,b", "A=1", "a=", "=1", "_a=1", "a=b=c", "a=é"}) {
    EXPECT_EQ(state_of(invalid), "") << invalid;
  }
}

TEST(TraceContext, LongStateLosesWholeMembersFromItsEnd) {
  const std::string value(250, 'v');
  const std::string kept = "a=" + value + ",b=" + value;
  EXPECT_EQ(state_of(kept + ",c=" + value + ",d=1"), kept);
}

}  // namespace
}  // namespace mantlet::telemetry
