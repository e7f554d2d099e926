#include "cli/units.h"

#include <gtest/gtest.h>

namespace mantlet::cli {
namespace {

TEST(Units, AreReadAsPeopleTypeThem) {
  EXPECT_EQ(parse_milliseconds("", "250ms"), 250);
  EXPECT_EQ(parse_milliseconds("", "1.5 s"), 1500);
  EXPECT_EQ(parse_bytes("", "32MiB"), 32 * 1024 * 1024);
  EXPECT_EQ(parse_bytes("", "2mb"), 2'000'000);
  EXPECT_EQ(parse_bytes("", "4096"), 4096);
}

TEST(Units, AreRefusedWhenAmbiguous) {
  for (const char* text : {"", "10", "s", "10 parsecs"}) {
    EXPECT_THROW(parse_milliseconds("", text), std::invalid_argument) << text;
  }
  EXPECT_THROW(parse_bytes("", "32M"), std::invalid_argument);
}

}  // namespace
}  // namespace mantlet::cli
