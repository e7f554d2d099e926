#include "value/canonical.h"

#include <gtest/gtest.h>

#include <limits>
#include <vector>

namespace mantlet::value {
namespace {

std::string canonical(std::string_view text) {
  return canonical_json(Json::parse(text));
}

void expect_ascending(const std::vector<std::string>& texts) {
  for (std::size_t i = 0; i < texts.size(); ++i) {
    for (std::size_t j = 0; j < texts.size(); ++j) {
      EXPECT_EQ(collates_before(texts[i], texts[j]), i < j) << texts[i] << " " << texts[j];
    }
  }
}

TEST(Collation, PunctuationComesBeforeDigitsAndCaseCountsLast) {
  expect_ascending({"", " ", "_a", "-a", ".a", "$", "10", "9", "a", "A", "a_b", "a-b", "ab", "aB",
                    "Ab", "abc", "B", "z"});
}

TEST(Collation, AccentsCountAfterLettersAndBeforeCase) {
  expect_ascending({"ae", "Ae", "aé", "áe", "äe", "æ",  "af", "o",  "ö",  "ø",  "ss",
                    "ß",  "st", "z",  "α",  "и",  "иб", "й",  "가", "あ", "ア", "中"});
}

TEST(Collation, TextsThatWeighTheSameStillHaveAnOrder) {
  expect_ascending({"a", "a\x01", "a\u200B", "e\u0301", "é", "\xED\xA0\x80"});
}

TEST(Canonical, IntegerKeysComeFirst) {
  EXPECT_EQ(canonical(R"({"b":0,"10":0,"9":0,"01":0,"4294967295":0,"4294967294":0,"-1":0,"A":0})"),
            R"({"9":0,"10":0,"4294967294":0,"-1":0,"01":0,"4294967295":0,"A":0,"b":0})");
}

TEST(Canonical, NestedObjectsAreSortedAndArraysAreNot) {
  EXPECT_EQ(canonical(R"({"z":[2,{"b":null,"a":true},1],"a":{"y":{},"x":[]}})"),
            R"({"a":{"x":[],"y":{}},"z":[2,{"a":true,"b":null},1]})");
}

TEST(Canonical, TheLastOfTwoEqualKeysCounts) {
  EXPECT_EQ(canonical(R"({"b":1,"a":1,"b":2,"a":2})"), R"({"a":2,"b":2})");
}

TEST(Canonical, NumbersThatJsonLacksBecomeStrings) {
  using Limits = std::numeric_limits<double>;
  const Json::Array numbers{Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), -0.0};
  EXPECT_EQ(canonical_json(numbers), R"(["NaN","Infinity","-Infinity",0])");
}

TEST(Canonical, AStringIsHashedWithItsQuotes) {
  EXPECT_EQ(hash(""), "12ae32cb1ec02d01eda3581b127c1fee3b0dc53572ed6baf239721a03d82e126");
}

}  // namespace
}  // namespace mantlet::value
