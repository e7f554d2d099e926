#include "guest/js/typescript/text.h"

#include <gtest/gtest.h>

namespace mantlet::guest {
namespace {

TEST(SourceText, InvalidUtf8IsFoundAtItsFirstByte) {
  EXPECT_EQ(find_invalid_utf8(""), std::nullopt);
  EXPECT_EQ(find_invalid_utf8("aé€😀"), std::nullopt);
  EXPECT_EQ(find_invalid_utf8("é\x80"), 2U);
  EXPECT_EQ(find_invalid_utf8("a\xC0\xAF"), 1U) << "overlong";
  EXPECT_EQ(find_invalid_utf8("a\xED\xA0\x80"), 1U) << "a surrogate";
  EXPECT_EQ(find_invalid_utf8("a\xF0\x9F\x98"), 1U) << "cut short";
}

TEST(SourceText, PositionsCountCodePointsAndLineFeeds) {
  EXPECT_EQ(position_at("ab", 0), (Position{1, 1}));
  EXPECT_EQ(position_at("😀x", 4), (Position{1, 2}));
  EXPECT_EQ(position_at("a\rb", 2), (Position{1, 3}));
  EXPECT_EQ(position_at("a\r\nb", 3), (Position{2, 1}));
}

TEST(SourceText, MapPointsCountUtf16UnitsAndCarriageReturns) {
  EXPECT_EQ(map_point_at("ab", 0), (MapPoint{0, 0}));
  EXPECT_EQ(map_point_at("😀x", 4), (MapPoint{0, 2}));
  EXPECT_EQ(map_point_at("a\rb", 2), (MapPoint{1, 0}));
  EXPECT_EQ(map_point_at("a\r\nb", 3), (MapPoint{1, 0}));
}

TEST(SourceText, EveryCharacterIsFoundAgainFromItsPlace) {
  constexpr std::string_view kText = "aé\n\n€😀b\r\n\tc\rd😀\n";
  for (std::size_t offset = 0; offset < kText.size();
       offset += character_at(kText, offset).size()) {
    EXPECT_EQ(offset_of(kText, position_at(kText, offset)), offset);
    EXPECT_EQ(offset_of(kText, map_point_at(kText, offset)), offset);
  }
}

TEST(SourceText, PlacesPastTheEndAreClamped) {
  EXPECT_EQ(offset_of("ab\ncd", Position{1, 99}), 2U);
  EXPECT_EQ(offset_of("ab\ncd", Position{99, 99}), 5U);
  EXPECT_EQ(offset_of("ab\ncd", MapPoint{0, 99}), 2U);
  EXPECT_EQ(offset_of("ab\ncd", MapPoint{99, 99}), 5U);
  EXPECT_EQ(position_at("ab", 99), (Position{1, 3}));
}

}  // namespace
}  // namespace mantlet::guest
