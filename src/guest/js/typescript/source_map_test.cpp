#include "guest/js/typescript/source_map.h"

#include <gtest/gtest.h>

#include <string>

namespace mantlet::guest {
namespace {

TEST(SourceMap, AnEmptyMapKeepsPositions) {
  EXPECT_EQ(SourceMap().original({7, 3}), (Position{7, 3}));
}

TEST(SourceMap, SegmentsLeadToTheirOrigins) {
  // `a` comes from 0:0, and `b` from 0:3.
  const SourceMap map("a; b;", "a;\nb;", "AAAA;AAAG");
  EXPECT_EQ(map.original({1, 1}), (Position{1, 1}));
  EXPECT_EQ(map.original({2, 1}), (Position{1, 4}));
}

TEST(SourceMap, ReadsNegativeAndLongNumbers) {
  // `a` comes from 0:40, and `b` from 0:0.
  const SourceMap map("b" + std::string(39, ' ') + "a", "a b", "AAAwC,EAAxC");
  EXPECT_EQ(map.original({1, 1}), (Position{1, 41}));
  EXPECT_EQ(map.original({1, 3}), (Position{1, 1}));
}

TEST(SourceMap, FollowsTheTextPastASegmentWhileItAgrees) {
  const SourceMap map("  foo.bar<T>(x)", "foo.bar(x)", "AAAE");
  EXPECT_EQ(map.original({1, 5}), (Position{1, 7}));
  EXPECT_EQ(map.original({1, 9}), (Position{1, 10}));
}

TEST(SourceMap, IndentationLeadsToTheFirstTokenOfItsLine) {
  const SourceMap map("a\nb", "a\n    b", "AAAA;IACA");
  EXPECT_EQ(map.original({2, 1}), (Position{2, 1}));
}

TEST(SourceMap, CodeWithoutAnOriginLeadsToTheLastOriginBeforeIt) {
  const SourceMap map("\nx", "y\nz\nw", ";AACA;A");
  EXPECT_EQ(map.original({1, 1}), (Position{1, 1}));
  EXPECT_EQ(map.original({3, 1}), (Position{2, 1}));
}

TEST(SourceMap, ConvertsUtf16ColumnsToCodePoints) {
  // `x` comes from UTF-16 column 6.
  const SourceMap map("'😀'; x", "'😀';\nx", "AAAA;AAAM");
  EXPECT_EQ(map.original({2, 1}), (Position{1, 6}));
}

TEST(SourceMap, PositionsOutsideTheCodeStayInsideTheSource) {
  const SourceMap map("a; b;", "a;\nb;", "AAAA;AAAG");
  EXPECT_EQ(map.original({99, 99}), (Position{1, 6}));
  EXPECT_EQ(map.original({0, -1}), (Position{1, 1}));
}

}  // namespace
}  // namespace mantlet::guest
