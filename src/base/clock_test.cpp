#include "base/clock.h"

#include <gtest/gtest.h>

namespace mantlet::base {
namespace {

TEST(Timestamp, IsWrittenAsJavaScriptWritesIt) {
  EXPECT_EQ(to_timestamp(0), "1970-01-01T00:00:00.000Z");
  EXPECT_EQ(to_timestamp(1'709'251'199'007), "2024-02-29T23:59:59.007Z");
}

TEST(Timestamp, IsReadWithAnyOffsetAndNothingAfterIt) {
  EXPECT_EQ(from_timestamp("2024-02-29T23:59:59.007Z"), 1'709'251'199'007);
  EXPECT_EQ(from_timestamp("1970-01-01T01:00:01+01:00"), 1000);
  EXPECT_EQ(from_timestamp("1970-01-01T00:00:00Z Z"), std::nullopt);
  EXPECT_EQ(from_timestamp("yesterday"), std::nullopt);
}

}  // namespace
}  // namespace mantlet::base
