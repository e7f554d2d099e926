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
  EXPECT_EQ(Xml("<a><!-- > --><![CDATA[<b>]]></a>").text("a"), "<b>");
}

TEST(Xml, WhatIsCutShortOrTooDeepHasNone) {
  EXPECT_FALSE(Xml("<List><Item>a</Item>").has("List"));
  for (const char* level : {"<a>", "<a>/>", "<a b='></a>'>", "<a><!--</a>-->",
                            "<a><![CDATA[</a>]]>", "<a><?x ></a>?>"}) {
    std::string deep;
    for (int depth = 0; depth < 200'000; ++depth) {
      deep += level;
    }
    EXPECT_FALSE(Xml(deep).has("a/a")) << level;
  }
}

}  // namespace
}  // namespace mantlet::objects
