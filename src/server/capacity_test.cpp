#include "server/capacity.h"

#include <gtest/gtest.h>

namespace mantlet::server {
namespace {

using enum Capacity::Fit;

TEST(Capacity, OneTokenLeavesRoomForAnother) {
  Capacity capacity(10);
  Capacity::Share first(capacity, "a", 7);
  Capacity::Share second(capacity, "a", 7);
  Capacity::Share other(capacity, "b", 7);
  EXPECT_EQ(first.grow(5), Fits);
  EXPECT_EQ(second.grow(3), AboveTokens);
  EXPECT_EQ(second.grow(2), Fits);
  EXPECT_EQ(other.grow(4), AboveTotal);
  EXPECT_EQ(other.grow(3), Fits);
}

TEST(Capacity, AShareIsGivenBackWhole) {
  Capacity capacity(10);
  {
    Capacity::Share share(capacity, "a", 10);
    EXPECT_EQ(share.grow(4), Fits);
    EXPECT_EQ(share.grow(6), Fits);
    EXPECT_EQ(share.grow(1), AboveTotal);
  }
  EXPECT_EQ(Capacity::Share(capacity, "a", 10).grow(10), Fits);
}

}  // namespace
}  // namespace mantlet::server
