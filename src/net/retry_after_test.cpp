#include "net/retry_after.h"

#include <gtest/gtest.h>

namespace mantlet::net {
namespace {

using namespace std::chrono_literals;

TEST(RetryAfter, IsSecondsOrADateAndAtMostADay) {
  const std::int64_t now = *base::from_timestamp("2026-10-21T07:28:00Z");
  EXPECT_EQ(read_retry_after("120", now), 2min);
  EXPECT_EQ(read_retry_after("Wed, 21 Oct 2026 07:31:00 GMT", now), 3min);
  EXPECT_EQ(read_retry_after("99999999999999999999", now), 24h);
  for (const char* useless : {"", "soon", "-5", "nan", "Wed, 21 Oct 2015 07:28:00 GMT"}) {
    EXPECT_EQ(read_retry_after(useless, now), 0ms) << useless;
  }
}

}  // namespace
}  // namespace mantlet::net
