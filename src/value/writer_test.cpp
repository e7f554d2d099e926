#include "value/writer.h"

#include <gtest/gtest.h>

#include <limits>

namespace mantlet::value {
namespace {

// An array of `length` that holds `true` at each of `indices`.
std::string array_with(std::uint32_t length, std::initializer_list<std::uint32_t> indices) {
  Writer writer;
  const Ref root = writer.reserve();
  std::vector<Writer::Item> items;
  for (const std::uint32_t index : indices) {
    items.push_back({index, writer.boolean(true)});
  }
  writer.fill_array(root, length, items);
  return writer.finish(root);
}

TEST(Writer, NumbersThatJsonLacksAreBareConstants) {
  using Limits = std::numeric_limits<double>;
  Writer writer;
  EXPECT_EQ(writer.finish(writer.number(Limits::quiet_NaN())), "-3");
  EXPECT_EQ(writer.finish(writer.number(Limits::infinity())), "-4");
  EXPECT_EQ(writer.finish(writer.number(-Limits::infinity())), "-5");
  EXPECT_EQ(writer.finish(writer.number(-0.0)), "-6");
  EXPECT_EQ(writer.finish(writer.number(0.0)), "[0]");
}

TEST(Writer, EqualPrimitivesShareASlot) {
  Writer writer;
  const Ref root = writer.reserve();
  const Writer::Member members[] = {{"a", writer.string("x")}, {"b", writer.string("x")}};
  writer.fill_object(root, members);
  EXPECT_EQ(writer.finish(root), R"([{"a":1,"b":1},"x"])");
}

TEST(Writer, LookalikesOfDifferentTypesDoNotShare) {
  Writer writer;
  const Ref root = writer.reserve();
  const Ref items[] = {writer.number(1), writer.string("1"), writer.big_integer("1"), writer.null(),
                       writer.string("null")};
  writer.fill_tagged(root, "Set", items);
  EXPECT_EQ(writer.finish(root), R"([["Set",1,2,3,4,5],1,"1",["BigInt","1"],null,"null"])");
}

TEST(Writer, SharingOutlastsTheGrowthOfItsIndex) {
  Writer writer;
  for (int pass = 0; pass < 2; ++pass) {
    for (Ref slot = 0; slot < 50'000; ++slot) {
      ASSERT_EQ(writer.number(slot), slot);
    }
  }
}

TEST(Writer, HolesAreSpelledOutUntilIndicesAreShorter) {
  EXPECT_EQ(array_with(0, {}), "[[]]");
  EXPECT_EQ(array_with(3, {1}), "[[-2,1,-2],true]");
  EXPECT_EQ(array_with(4, {1}), "[[-7,4,1,1],true]");
  EXPECT_EQ(array_with(4'294'967'295, {}), "[[-7,4294967295]]");
}

TEST(Writer, LiteralsFollowTheItemsOfATaggedSlot) {
  Writer writer;
  const Ref view = writer.reserve();
  const Ref buffer = writer.reserve();
  writer.fill_tagged(buffer, "ArrayBuffer", {}, R"("AQID")");
  writer.fill_tagged(view, "Uint8Array", {&buffer, 1}, "1,2");
  EXPECT_EQ(writer.finish(view), R"([["Uint8Array",1,1,2],["ArrayBuffer","AQID"]])");
}

TEST(Writer, AContainerCanHoldItself) {
  Writer writer;
  const Ref root = writer.reserve();
  const Writer::Member members[] = {{"self", root}};
  writer.fill_bare_object(root, members);
  EXPECT_EQ(writer.finish(root), R"([["null","self",0]])");
}

TEST(Writer, KeysAndStringsAreSafeInAScriptElement) {
  Writer writer;
  const Ref root = writer.reserve();
  const Writer::Member members[] = {{"<!--", writer.string("</script>\u2028\u2029")}};
  writer.fill_object(root, members);
  EXPECT_EQ(writer.finish(root), R"([{"\u003C!--":1},"\u003C/script>\u2028\u2029"])");
}

}  // namespace
}  // namespace mantlet::value
