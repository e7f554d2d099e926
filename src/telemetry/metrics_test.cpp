#include "telemetry/metrics.h"

#include <gmock/gmock.h>

namespace mantlet::telemetry {
namespace {

using ::testing::HasSubstr;

TEST(Metrics, ALabelsValueStaysInsideItsQuotes) {
  Counter counter({"calls_total", "Calls."});
  counter.add({{"tool", "a\"} 9\nb\\"}}, 12'345'678);
  Exposition out;
  counter.write(out);
  EXPECT_EQ(out.text(),
            "# HELP calls_total Calls.\n# TYPE calls_total counter\n"
            "calls_total{tool=\"a\\\"} 9\\nb\\\\\"} 12345678\n");
}

TEST(Metrics, BucketsAreCumulativeAndIncludeTheirBound) {
  Histogram histogram({"wait_seconds", "Waits."});
  for (const double seconds : {0.5, 0.75, 1000.0}) {
    histogram.observe({}, seconds);
  }
  Exposition out;
  histogram.write(out);
  EXPECT_THAT(out.text(), HasSubstr("{le=\"0.25\"} 0\nwait_seconds_bucket{le=\"0.5\"} 1\n"
                                    "wait_seconds_bucket{le=\"1\"} 2\n"));
  EXPECT_THAT(out.text(),
              HasSubstr("{le=\"+Inf\"} 3\nwait_seconds_sum 1001.25\nwait_seconds_count 3\n"));
}

TEST(Metrics, MadeUpNamesCannotCrowdOutReservedOnes) {
  Vocabulary names({"shop.refund"}, 1);
  EXPECT_EQ(names.label_for("\xff"), "other");
  EXPECT_EQ(names.label_for(std::string(129, 'x')), "other");
  EXPECT_EQ(names.label_for("a.first"), "a.first");
  EXPECT_EQ(names.label_for("a.second"), "other");
  EXPECT_EQ(names.label_for("a.first"), "a.first");
  EXPECT_EQ(names.label_for("shop.refund"), "shop.refund");
}

}  // namespace
}  // namespace mantlet::telemetry
