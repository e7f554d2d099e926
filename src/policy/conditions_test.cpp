#include "policy/conditions.h"

#include <gtest/gtest.h>

#include <cmath>

#include "policy/clause.h"
#include "policy/test_support.h"

namespace mantlet::policy {
namespace {

using enum Truth;
using Values = std::initializer_list<Json>;

Conditions on_value(const std::string& condition) {
  return Conditions(read_clauses(yaml("v: " + condition)));
}

void expect(const std::string& condition, Truth truth, Values values) {
  const Conditions conditions = on_value(condition);
  for (const Json& value : values) {
    EXPECT_EQ(conditions.test(Json::Object{{"v", value}}), truth) << condition << value.dump();
  }
}

Truth test(const std::string& when, const std::string& action) {
  return Conditions(read_clauses(yaml(when))).test(data(action));
}

TEST(Conditions, PathsSeeOnlyData) {
  const Json action = data("{a: {list: [x, y], text: abc}}");
  EXPECT_EQ(value_at(action, "a.list.1"), Json("y"));
  EXPECT_EQ(value_at(action, "a.list.length"), Json(2));
  EXPECT_EQ(value_at(action, ""), action);
  for (const char* path : {"a.list.2", "a.list.01", "a.list.", "a.list.-1", "a.text.length",
                           "a.constructor", "a.list.length.x", "a.list.99999999999999999999"}) {
    EXPECT_EQ(value_at(action, path), std::nullopt) << path;
  }
  EXPECT_EQ(text_at(action, "a.text"), "abc");
  EXPECT_EQ(text_at(action, "a.list"), "");
}

TEST(Conditions, EqualityNeverConverts) {
  expect("0", True, {0});
  expect("0", False, {-0.0, "0", false, nullptr});
  expect("[a, 1]", True, {"a", 1});
  expect("[a, 1]", False, {"1", data("[a]")});
  expect("{equals: [a, [1]]}", True, {data("[a, [1]]")});
  expect("{equals: {}}", False, {data("{}")});
  EXPECT_EQ(test("v: null", "{}"), False);
  EXPECT_EQ(test("v: {notEquals: a, notIn: [b], exists: false, containsAll: []}", "{}"), True);
}

TEST(Conditions, ListsAreSearchedForAnyOrAll) {
  expect("{containsAll: [a, b, a]}", True, {data("[b, c, a]")});
  expect("{containsAll: [a, b]}", False, {data("[a, a]"), "ab"});
  expect("{containsAny: [a, b]}", True, {data("[c, b]")});
  expect("{containsAny: [a, b]}", False, {data("[c]"), "a"});
}

TEST(Conditions, TheWrongTypeIsUndecidableButAbsenceIsFalse) {
  expect("{greaterThan: 100}", Undecidable, {"5000", true, data("[101]"), std::nan("")});
  expect("{greaterThan: 100}", False, {100, nullptr});
  for (const std::string name : {"prefix", "suffix", "matches", "pathWithin", "hostIn", "glob"}) {
    expect("{" + name + ": rm}", True, {"rm"});
    expect("{" + name + ": rm}", Undecidable, {1, data("[rm]")});
    expect("{" + name + ": rm}", False, {"ls", nullptr});
  }
  EXPECT_EQ(test("{a: {lessThan: 1}, b: 1}", "{a: x, b: 2}"), False);
}

TEST(Conditions, TwoMissingValuesAreUndecidable) {
  EXPECT_EQ(test("a: {equalsContext: b}", "{}"), Undecidable);
  EXPECT_EQ(test("a: {equalsContext: b}", "{a: null}"), False);
  EXPECT_EQ(test("a: {equalsContext: b.length}", "{a: 1, b: [x]}"), True);
}

TEST(Conditions, ElementsMeetAConditionOrAMapOfPaths) {
  expect("{anyElement: {greaterThan: 1}}", True, {data("[x, 2]")});
  expect("{anyElement: {greaterThan: 1}}", Undecidable, {data("[x, 1]"), 2});
  expect("{anyElement: {greaterThan: 1}}", False, {data("[]"), data("[1]"), nullptr});
  expect("{allElements: [a, b]}", True, {data("[]"), data("[b, a]")});
  expect("{allElements: {greaterThan: 1}}", False, {data("[x, 1]")});
  expect("{allElements: {to.id: {notEquals: 1}}}", True, {data("[{to: {id: 2}}, {}]")});
  expect("{allElements: {to.id: {notEquals: 1}}}", Undecidable, {data("[text]")});
  expect("{anyElement: {prefix: {equals: a}}}", True, {data("[{prefix: a}]")});
  EXPECT_EQ(test("v: {allElements: {t: {equalsContext: t}}}", "{t: 1, v: [{t: 1}, {t: 1}]}"), True);
  EXPECT_EQ(test("v: {allElements: {t: {equalsContext: t}}}", "{t: 1, v: [{t: 1}, {t: 2}]}"),
            False);
}

TEST(PathWithin, ResolvesDotsAndComparesWholeSegments) {
  const std::string within = "{pathWithin: [/srv/app/, ./docs]}";
  expect(within, True,
         {"/srv/app", "/srv//app/./a/", "/../srv/x/../app/..a", "docs", "a/../docs/100%25"});
  expect(within, False,
         {"/srv/app-other", "/srv/app/../b", "/srv", "/SRV/app", "/docs", "srv/app", "docs/..",
          "docs2"});
  expect(within, Undecidable,
         {"", std::string("/srv/app/a\0b", 12), "/srv/app/..\\..\\b", "/srv/app/%2e%2E/b",
          "/srv/app/..%2fb", "~/docs", " /srv/app", "file:///srv/app", "C:/docs",
          "/srv/app/a\n/etc", "docs/../../docs"});
  expect("{pathWithin: .}", True, {".", "a/b"});
  expect("{pathWithin: .}", False, {"/a"});
  expect("{pathWithin: /}", True, {"/", "/a"});
  expect("{pathWithin: ..}", True, {"../a"});
  expect("{pathWithin: [., ..]}", Undecidable, {"../../a"});
}

TEST(Glob, MatchesTheResolvedPath) {
  expect("{glob: 'src/**/*.ts'}", True, {"src/a.ts", "./src/a/.b/c.ts", "x/../src/a.ts"});
  expect("{glob: 'src/**/*.ts'}", False,
         {"src/../a.ts", "src2/a.ts", "/src/a.ts", "src/a.tsx", "src/ats"});
  expect("{glob: '**/*.pem'}", True, {"a.pem", "/etc/a.pem", "/a.pem"});
  expect("{glob: '**/*.pem'}", Undecidable, {"../a.pem", "a\\b.pem"});
  expect("{glob: '*/a'}", False, {"/a", "b/c/a"});
  expect("{glob: ['{a,b{c,d}}/?[0-9][!x]', 'k/**', '../(x)+']}", True,
         {"bd/é1y", "k", "k/a/b", "../(x)+"});
  expect("{glob: ['{a,b{c,d}}/?[0-9][!x]', 'k/**']}", False, {"b/a1y", "a/a1x", "a/a1/y", "kk"});
  expect("{glob: '{a/**,b}'}", True, {"a/b/c", "b"});
}

TEST(HostIn, FindsTheHostThatAClientWouldReach) {
  const std::string listed = "{hostIn: [shop.example, '*.cdn.example', 10.0.0.1, '::1']}";
  expect(listed, True,
         {"shop.example", "SHOP.example.:8443", "HTTPS://u:p@shop.example/a?next=https://b",
          "kim+x@shop.example", "mailto:kim@shop.example", "wss://a.b.cdn.example#x",
          "http://[0:0::1]:80/", "http://[::ffff:10.0.0.1]"});
  expect(listed, False,
         {"cdn.example", "a.shop.example", "myshop.example", "shop.example.b.example",
          "https://shop.example@b.example", "https://b.example/shop.example",
          "https://b.example#@shop.example", "shop.example@b.example"});
  expect(listed, Undecidable,
         {"",
          "a@b.example, c@shop.example",
          "a@b.example@shop.example",
          "a%b.example@shop.example",
          "b.example/@shop.example",
          "https://b.example\\@shop.example",
          "https://a@b@shop.example",
          "https://shop.example/,https://b.example",
          "https://shop.example/ b",
          "https://shop%2eexample",
          "https://ｓhop.example",
          "shop.example..",
          "shop.example:x",
          "https:///shop.example",
          "//shop.example",
          "file://shop.example/a",
          "mailto:a@shop.example?cc=b",
          "http://167772161",
          "http://0xa.0.0.1",
          "http://010.0.0.1",
          std::string("::1\0", 4)});
}

TEST(Conditions, AnOperandThatCannotWorkIsRefused) {
  for (const char* condition :
       {"{}", "[[a]]", "{prefx: a}", "{in: a}", "{exists: 1}", "{lessThan: '1'}", "{matches: '('}",
        "{glob: '[a'}", "{glob: '{a'}", "{glob: '!a'}", "{pathWithin: ['~/a']}",
        "{hostIn: ['https://a']}", "{hostIn: ['a:80']}", "{hostIn: ['*']}", "{anyElement: {}}",
        "{anyElement: {prefix: a, name: b}}"}) {
    EXPECT_THROW(on_value(condition), document::Invalid) << condition;
  }
}

}  // namespace
}  // namespace mantlet::policy
