#include "mantlet/json.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <stdexcept>

#include "value/json_text.h"

namespace mantlet {
namespace {

std::string parse_error(std::string_view text) {
  try {
    Json::parse(text);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "";
}

std::string nested_arrays(std::size_t depth) {
  return std::string(depth, '[') + std::string(depth, ']');
}

TEST(Json, ReadsEveryTypeAndKeepsTheOrderOfKeys) {
  const Json json = Json::parse(" {\"z\" : [null, true, false, -1.5E+2],\r\n\t\"a\": {}} ");
  EXPECT_TRUE(json.at("z").at(0).is_null());
  EXPECT_TRUE(json.at("z").at(1).as_bool());
  EXPECT_EQ(json.at("z").at(3).as_number(), -150);
  EXPECT_EQ(json.dump(), R"({"z":[null,true,false,-150],"a":{}})");
}

TEST(Json, RefusesWhatIsNotJson) {
  for (const char* text : {"",      "nul",       "truee",   "[",          "[1,]",
                           "[1 2]", "{a:1}",     "{\"a\"}", "{\"a\":1,}", "01",
                           "+1",    "-",         "1.",      ".5",         "1e",
                           "NaN",   "'a'",       "\"a",     "\"\\",       "\"\\x\"",
                           "1 1",   "\"\\u12\"", "\"\n\"",  "\"\xFF\"",   "\"\xED\xA0\x80\"",
                           "1e999"}) {
    EXPECT_NE(parse_error(text), "") << text;
  }
  EXPECT_NE(parse_error(std::string("1\0", 2)), "");
}

TEST(Json, AnErrorNamesItsLineAndColumn) {
  EXPECT_EQ(parse_error("[1,\n  oops]"), "expected a value at line 2, column 3");
}

TEST(Json, NestingIsBounded) {
  EXPECT_EQ(Json::parse(nested_arrays(value::kMaxDepth)).dump(), nested_arrays(value::kMaxDepth));
  EXPECT_TRUE(parse_error(nested_arrays(value::kMaxDepth + 1)).contains("levels of nesting"));
  EXPECT_TRUE(parse_error(nested_arrays(1'000'000)).contains("levels of nesting"));
}

TEST(Json, EscapesAreDecoded) {
  EXPECT_EQ(Json::parse(R"("\"\\\/\b\f\n\r\t\u00E9\ud83d\ude00")").as_string(),
            "\"\\/\b\f\n\r\té😀");
}

TEST(Json, LoneSurrogatesSurviveARoundTrip) {
  for (const char* text : {R"("\ud800")", R"("\udc00\ud800")", R"("\ud800\ud800x")"}) {
    EXPECT_EQ(Json::parse(text).dump(), text);
  }
}

TEST(Json, ASpecialCharacterIsEscapedWhereverItStands) {
  const std::pair<const char*, const char*> spellings[] = {
      {"\"", "\\\""}, {"\\", "\\\\"}, {"\x1F", "\\u001f"}, {"é", "é"}, {"<", "<"}};
  for (const auto& [character, written] : spellings) {
    for (std::size_t at = 0; at <= 70; ++at) {
      const std::string text = std::string(70, 'x').insert(at, character);
      const std::string quoted = '"' + std::string(70, 'x').insert(at, written) + '"';
      ASSERT_EQ(Json(text).dump(), quoted);
      ASSERT_EQ(Json::parse(quoted).as_string(), text);
    }
  }
}

TEST(Json, NumbersAreWrittenAsJavaScriptWritesThem) {
  for (const char* text : {"0", "-1", "0.1", "0.000001", "1e-7", "-1.5e-7", "9007199254740991",
                           "9007199254740992", "123456789012345680000", "-100000000000000000000",
                           "1e+21", "5e-324", "1.7976931348623157e+308"}) {
    EXPECT_EQ(Json::parse(text).dump(), text);
  }
  EXPECT_EQ(Json(-0.0).dump(), "0");
  EXPECT_EQ(Json(std::numeric_limits<double>::infinity()).dump(), "null");
  EXPECT_EQ(Json(std::numeric_limits<double>::quiet_NaN()).dump(), "null");
}

TEST(Json, AnyFiniteNumberSurvivesARoundTrip) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  for (int round = 0; round < 10'000; ++round) {
    const auto any = std::bit_cast<double>(random());
    // The spelling changes three times between these sizes.
    const double moderate = std::ldexp(static_cast<double>(random()), round % 100 - 90);
    for (const double number : {any, moderate, -moderate}) {
      if (!std::isfinite(number)) continue;
      ASSERT_EQ(Json::parse(Json(number).dump()).as_number(), number);
    }
  }
}

TEST(Json, IndentsOneMemberALine) {
  EXPECT_EQ(Json::parse(R"({"a":[1,[]],"b":{}})").dump(2),
            "{\n  \"a\": [\n    1,\n    []\n  ],\n  \"b\": {}\n}");
}

TEST(Json, TheLastOfTwoEqualKeysCountsEvenAfterSorting) {
  Json json = Json::parse(R"({"b":[{"y":0,"x":0}],"a":2,"a":1})");
  EXPECT_EQ(json.at("a").as_number(), 1);
  json.sort_keys();
  EXPECT_EQ(json.dump(), R"({"a":2,"a":1,"b":[{"x":0,"y":0}]})");
}

TEST(Json, ReadingWhatIsNotThereThrows) {
  const Json json = Json::parse(R"({"list":[1]})");
  EXPECT_EQ(json.find("absent"), nullptr);
  EXPECT_THROW(json.at("absent"), std::invalid_argument);
  EXPECT_THROW(json.at("list").at(1), std::invalid_argument);
  EXPECT_THROW(json.at("list").at(0).as_string(), std::invalid_argument);
  EXPECT_THROW(json.as_array(), std::invalid_argument);
}

}  // namespace
}  // namespace mantlet
