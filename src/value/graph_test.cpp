#include "value/graph.h"

#include <gtest/gtest.h>

#include <stdexcept>
#include <string>

#include "value/json_text.h"

namespace mantlet::value {
namespace {

std::string problem_with(std::string_view encoded) {
  try {
    const Graph graph(encoded);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "";
}

void expect_refused(std::initializer_list<std::string_view> texts, std::string_view problem) {
  for (const std::string_view text : texts) {
    const std::string found = problem_with(text);
    EXPECT_TRUE(!found.empty() && found.contains(problem)) << text << " gave: " << found;
  }
}

// Arrays within arrays, around one number.
std::string nested(int depth) {
  std::string encoded = "[";
  for (int slot = 1; slot <= depth; ++slot) {
    encoded += "[" + std::to_string(slot) + "],";
  }
  return encoded + "0]";
}

TEST(Graph, KnowsEveryKind) {
  const std::pair<const char*, Kind> examples[] = {
      {"[null]", Kind::Null},
      {"[false]", Kind::Boolean},
      {"[-1.5]", Kind::Number},
      {R"(["Date"])", Kind::String},
      {"[[-1,-2,0]]", Kind::Array},
      {"[[-7,100,99,0]]", Kind::SparseArray},
      {"[{}]", Kind::Object},
      {R"([["null","a",0]])", Kind::BareObject},
      {R"([["BigInt","5"]])", Kind::BigInt},
      {R"([["Date",""]])", Kind::Date},
      {R"([["RegExp","a","g"]])", Kind::RegExp},
      {R"([["Map",0,-1]])", Kind::Map},
      {R"([["Set"]])", Kind::Set},
      {R"([["Object",-3]])", Kind::Boxed},
      {R"([["ArrayBuffer",""]])", Kind::ArrayBuffer},
      {R"([["DataView",1,0,1],["ArrayBuffer","AAA="]])", Kind::View},
      {R"([["RunErrorValue",1],{}])", Kind::Error},
      {R"([["RunOwnProtoObject",1],[]])", Kind::OwnProtoObject},
  };
  for (const auto& [encoded, kind] : examples) {
    const Graph graph(encoded);
    EXPECT_TRUE(graph.is(graph.root(), kind)) << encoded;
  }
}

TEST(Graph, GivesKeysTargetsAndTextsAsWritten) {
  const Graph graph(R"([ {"a\n" : 1, "b": 2} , "x,\"y", [ "Date" , "2020" ] ])");
  ASSERT_EQ(graph.size(), 3U);
  const auto links = graph.links(graph[0]);
  ASSERT_EQ(links.size(), 2U);
  EXPECT_EQ(graph.text(links[0].key), R"(a\n)");
  EXPECT_EQ(graph.raw_string(graph[links[0].target]), R"(x,\"y)");
  EXPECT_EQ(graph.tag(graph[links[1].target]), "Date");
  EXPECT_EQ(graph.raw_string(graph[links[1].target]), "2020");
}

TEST(Graph, OnlyAConstantStandsAlone) {
  for (const Ref constant : {kUndefined, kNaN, kInfinity, kNegativeInfinity, kNegativeZero}) {
    EXPECT_EQ(Graph(std::to_string(constant)).root(), constant);
  }
  expect_refused({"0", "1", "-2", "-7"}, "expected slots or a constant");
}

TEST(Graph, RefusesMalformedText) {
  expect_refused({"", "[]", "{}", "[1", "[1]]", "[nul]", "[\"\xFF\"]", "[[[]]]", R"([{"a":"b"}])",
                  R"([["Date"]])", R"([["Date",1]])", R"([["null","a"]])", "[[-70]]"},
                 "");
  expect_refused({"[[0.5]]", "[[1e0],0]", "[[4294967296]]", "[[-7,-1]]"}, "expected an integer");
}

TEST(Graph, RefusesTagsThatCouldNameAnyGlobal) {
  expect_refused({R"([["Function",0]])", R"([["Array",0]])", R"([["D\u0061te",""]])"},
                 "unknown tag");
}

TEST(Graph, RefusesReferencesThatLeadNowhere) {
  expect_refused({"[[1]]", "[[-8]]", "[[0,-7]]", R"([{"a":1}])", "[null,[2]]"}, "leads nowhere");
  expect_refused({R"([{"a":-2}])", R"([["Set",-2]])", "[[-7,1,0,-2]]"}, "a hole");
}

TEST(Graph, RefusesSlotsOfTheWrongShape) {
  expect_refused({R"([["Map",0]])"}, "without a value");
  expect_refused({R"([["Uint8Array",1],1e9])", R"([["Uint8Array",0]])"}, "no buffer");
  expect_refused({R"([["RunErrorValue"]])", R"([["RunErrorValue",0]])"}, "no fields");
  expect_refused({R"([["RunOwnProtoObject",1],{}])"}, "no entries");
  expect_refused({R"([["Object",0]])", R"([["Object",-1]])", R"([["Object",1],null])"},
                 "no primitive");
}

TEST(Graph, TheIndicesOfASparseArrayAscendWithinItsLength) {
  EXPECT_EQ(problem_with("[[-7,4294967295,0,0,4294967294,0]]"), "");
  expect_refused({"[[-7,5,5,0]]"}, "outside its array");
  expect_refused({"[[-7,5,3,0,1,0]]", "[[-7,1,0,0,0,0]]"}, "out of order");
}

TEST(Graph, NoKeyOfAPlainObjectCanSetItsPrototype) {
  expect_refused({R"([{"__proto__":1},{}])", R"([{"\u005f_prot\u006f__":1},{}])"}, "__proto__");
  EXPECT_EQ(problem_with(R"([{"__proto":1,"__proto___":1},"__proto__"])"), "");
}

TEST(Graph, NestingIsBounded) {
  EXPECT_EQ(problem_with(nested(kMaxDepth)), "");
  expect_refused({nested(kMaxDepth + 1), nested(100'000)}, "levels deep");
}

TEST(Graph, SharedSlotsAreCheckedOnce) {
  // There are 2^100 paths to the last slot.
  std::string encoded = "[";
  for (int slot = 1; slot <= 100; ++slot) {
    encoded += "[" + std::to_string(slot) + "," + std::to_string(slot) + "],";
  }
  EXPECT_EQ(problem_with(encoded + "0]"), "");
}

}  // namespace
}  // namespace mantlet::value
