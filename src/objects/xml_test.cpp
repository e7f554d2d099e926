#include "objects/xml.h"

#include <gtest/gtest.h>

namespace mantlet::objects {
namespace {

TEST(Xml, GivesTextsByTheirPaths) {
  const Xml xml(R"(<?xml version="1.0"?>
    <List xmlns="urn:x"><Item><Key>a &amp; b</Key></Item><Item><Key> c</Key></Item><End/></List>)");
  EXPECT_EQ(xml.texts("List/Item/Key"), (std::vector<std::string>{"a & b", " c"}));
  EXPECT_TRUE(xml.has("List/End"));
  EXPECT_EQ(xml.text("List/Other"), "");
}

TEST(Xml, WhatIsCutShortOrTooDeepHasNone) {
  EXPECT_FALSE(Xml("<List><Item>a</Item>").has("List"));
  std::string deep;
  for (int depth = 0; depth < 1'000'000; ++depth) {
    deep += "<a>";
  }
  EXPECT_FALSE(Xml(deep).has("a"));
}

}  // namespace
}  // namespace mantlet::objects
