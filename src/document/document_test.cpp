#include "document/document.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

namespace mantlet::document {
namespace {

using ::testing::HasSubstr;

Node yaml(std::string_view text) {
  return Node::parse_yaml(text, "p.yaml");
}

std::string complaint(const std::function<void()>& read) {
  try {
    read();
  } catch (const Invalid& failure) {
    return failure.what();
  }
  return "accepted";
}

std::string yaml_complaint(std::string_view text) {
  return complaint([text] { yaml(text); });
}

std::string json_complaint(std::string_view text) {
  return complaint([text] { Node::parse_json(text, "p.json"); });
}

std::string repeated(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) {
    all += text;
  }
  return all;
}

TEST(Yaml, ScalarsFollowTheCoreSchema) {
  EXPECT_EQ(yaml("[yes, off, True, false, ~, null, 'null', \"1\", 1_000, 2001-01-01]").json(),
            Json::parse(R"(["yes","off",true,false,null,null,"null","1","1_000","2001-01-01"])"));
  EXPECT_EQ(yaml("[010, 0o10, 0x1F, +1, -.5, 1., 1e3, 1e, 0x, ., 1.2.3, inf, 1:30]").json(),
            Json::parse(R"([10,8,31,1,-0.5,1,1000,"1e","0x",".","1.2.3","inf","1:30"])"));
  EXPECT_EQ(yaml("a: |\n  1\nb: !!str 2\nc: !!int '3'\n4: \"\\_é\"\nd: |+\n  x\n\n").json(),
            Json::parse(R"({"a":"1\n","b":"2","c":3,"4":"\u00a0é","d":"x\n\n"})"));
}

TEST(Yaml, QuestionMarksAreTextBetweenBrackets) {
  EXPECT_EQ(yaml("[http://x/?y=1, 'a?', \"\\xFF?\", {b: ^c??$}]").json(),
            Json::parse(R"(["http://x/?y=1","a?","ÿ?",{"b":"^c??$"}])"));
}

TEST(Yaml, AnEmptyTextIsNull) {
  for (const char* text : {"", "\n\n", "# nothing\n", "---\n"}) {
    EXPECT_TRUE(yaml(text).json().is_null()) << text;
  }
  EXPECT_TRUE(Node::parse_json(" \n", "p.json").json().is_null());
}

TEST(Yaml, MarksAndLineEndsChangeNothing) {
  const Node marked = yaml("\xEF\xBB\xBF\r\na: |\r\n  x\r\n  y\r\n\r\né: 1\r\n");
  EXPECT_EQ(marked.json(), yaml("a: |\n  x\n  y\né: 1").json());
  EXPECT_EQ(marked.at("é").diagnostic("m").text(), "p.yaml:6:4: [\"é\"]: m");
}

TEST(Yaml, AliasesRepeatTheirAnchor) {
  EXPECT_EQ(yaml("a: &x [1, {b: &y z}]\nc: *x\nd: *y").json(),
            Json::parse(R"({"a":[1,{"b":"z"}],"c":[1,{"b":"z"}],"d":"z"})"));
}

TEST(Yaml, MistakesAreNamedAndPlaced) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"a:\n  b: 1\n  b: 2\n", "p.yaml:3:3: a.b: duplicate key"},
      {"a: 1\n---\nb: 2\n", "2:1: expected the end of the text"},
      {"[1] x", "1:5: expected the end of the text"},
      {"a: !env X\n", "1:4: the tag \"!env\" is not supported"},
      {"a: !!set {b}\n", "1:4: the tag \"!!set\""},
      {"a: !!int x\n", "the tag \"!!int\""},
      {"a: .inf\n", "1:4: this number is not finite"},
      {"a: 1e999\n", "out of range"},
      {"a: &x [*x]\n", "1:8: an alias is within its own anchor"},
      {"a: *.example.com\n", "put text that starts with * in quotes"},
      {"a: *\n", "put text that starts with * in quotes"},
      {"a: &x {b: 1}\nc:\n  <<: *x\n", "3:3: YAML 1.2 has no merge key"},
      {"[a]: 1\n", "a key must be text"},
      {"a: 1\nb: \"open\nc: 2\n", "2:1: invalid YAML: a quote here or just after is never closed"},
      {"a: 'open\n\n  ", "never closed"},
      {"a: [1, 2\nb: 3\n", "expected ',' or ']'"},
      {"a: 1\n  b: 2\n", "2:4: invalid YAML: unexpected colon"},
      {"a:\n    b: 1\n  c: 2\n", "3:3: invalid YAML: this does not line up"},
      {"a:\n\tb: 1\n", "tab"},
      {"a: 1\nb\nc: 2\n", "invalid YAML"},
      {"a: 1\nb:2\n", "2:1: invalid YAML"},
      {"a: \"\\d\"\n", "single quotes keep a backslash"},
      {"a: 1\n\x04\nb: 2\n", "2:1: invalid YAML: a control character"},
      {"a: \xFF", "not UTF-8"},
  };
  for (const auto& [text, expected] : mistakes) {
    EXPECT_THAT(yaml_complaint(text), HasSubstr(expected)) << text;
  }
}

TEST(Yaml, ANoBreakSpaceIsPointedOut) {
  EXPECT_THAT(yaml_complaint("a:\u00A0x\nb: y\n"), HasSubstr("line 1 has a no-break space"));
  EXPECT_THAT(yaml_complaint("a:\u00A0x\n\n# c\nb: y\n"), HasSubstr("line 1 has a no-break space"));
  EXPECT_EQ(yaml_complaint("a: x\u00A0y\n"), "accepted");
}

TEST(Yaml, BombsAreRefused) {
  std::string laughs = "a0: &a0 x\n";
  std::string tower = laughs;
  for (int i = 1; i < 300; ++i) {
    const std::string start = "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [";
    const std::string alias = "*a" + std::to_string(i - 1) + ", ";
    laughs += start + repeated(alias, 9) + "]\n";
    tower += start + alias + "]\n";
  }
  EXPECT_THAT(yaml_complaint(laughs), HasSubstr("values, counting what aliases repeat"));
  EXPECT_THAT(yaml_complaint(tower), HasSubstr("256 levels"));
  EXPECT_THAT(yaml_complaint("- &a " + repeated("x", 100'000) + repeated("\n- *a", 1000)),
              HasSubstr("bytes, counting what aliases repeat"));
  EXPECT_THAT(yaml_complaint(repeated("[", 1'000'000)), HasSubstr("256 levels"));
  EXPECT_THAT(yaml_complaint(repeated("- ", 100'000)), HasSubstr("256 levels"));
  EXPECT_THAT(yaml_complaint("[" + repeated("1,", 600'000)), HasSubstr("between two brackets"));
  EXPECT_THAT(yaml_complaint(std::string((16 << 20) + 1, '#')), HasSubstr("larger than"));
  EXPECT_EQ(yaml_complaint(repeated("[", 256) + repeated("]", 256)), "accepted");
}

TEST(Yaml, ManyRulesLoad) {
  const std::string rule = "  - id: r\n    effect: deny\n    when: {tool.name: [a, b]}\n";
  const std::vector<Node> rules = yaml("rules:\n" + repeated(rule, 10'000)).at("rules").items();
  EXPECT_EQ(rules.back().at("id").diagnostic("m").text(), "p.yaml:29999:9: rules[9999].id: m");
}

TEST(JsonText, MistakesAreNamedAndPlaced) {
  EXPECT_EQ(json_complaint("{\"a\": 1,\n \"a\": 2}"), "p.json:2:2: a: duplicate key");
  EXPECT_EQ(json_complaint("[1,\n]"), "p.json:2:1: invalid JSON: a comma cannot come before ']'");
  EXPECT_EQ(json_complaint("[1 2]"), "p.json:1:4: invalid JSON: expected ',' or ']'");
  EXPECT_THAT(json_complaint("{a: 1}"), HasSubstr("a key in double quotes"));
  EXPECT_THAT(json_complaint("{} {}"), HasSubstr("unexpected text after the value"));
  EXPECT_THAT(json_complaint(repeated("[", 5000)), HasSubstr("1024 levels"));
  EXPECT_EQ(json_complaint(repeated("[", 1024) + repeated("]", 1024)), "accepted");
}

TEST(JsonText, AColumnCountsCharactersHoweverLongTheLine) {
  for (const int count : {1, 101, 102, 103, 5000}) {
    const std::string text = "\n[" + repeated("\"é\",", count) + "7]";
    const Diagnostic last = Node::parse_json(text, "p.json").items().back().diagnostic("");
    EXPECT_EQ(std::pair(last.line, last.column), std::pair(2, 4 * count + 2));
  }
}

TEST(Node, ComplaintsSayWhatWasExpectedAndHideText) {
  const Node root = yaml("mode: enforse\nrules:\n  - efect: hunter2\n    n: 1.5\nempty:\n\nz: 1");
  const Node rule = root.at("rules").items().at(0);
  constexpr std::array<std::string_view, 3> kModes{"off", "monitor", "enforce"};
  EXPECT_EQ(complaint([&] { rule.allow_keys({"n", "effect"}); }),
            "p.yaml:3:5: rules[0].efect: unknown key \"efect\"; did you mean \"effect\"?");
  EXPECT_EQ(complaint([&] { rule.at("id"); }), "p.yaml:3:5: rules[0]: missing key \"id\"");
  EXPECT_EQ(complaint([&] { rule.at("efect").boolean(); }),
            "p.yaml:3:12: rules[0].efect: expected true or false, but found a string");
  EXPECT_THAT(complaint([&] { rule.at("n").integer(1, 9); }), HasSubstr("from 1 to 9"));
  EXPECT_THAT(complaint([&] { root.at("z").integer(2, 9); }), HasSubstr("found the number 1"));
  EXPECT_THAT(complaint([&] { root.at("empty").texts(); }),
              HasSubstr("5:1: empty: expected a list"));
  EXPECT_THAT(complaint([&] { root.at("mode").choice(kModes); }), HasSubstr("mean \"enforce\"?"));
  EXPECT_EQ(yaml("monitor").choice(kModes), 1);
  EXPECT_EQ(root.at("z").integer(1, 1), 1);
}

TEST(Node, OptionsHaveAPathButNoPosition) {
  const Node options = Node::of(Json::parse(R"({"a":{"b.c":[1]}})"), "options");
  EXPECT_EQ(options.at("a").at("b.c").items()[0].diagnostic("m").text(),
            "options: a[\"b.c\"][0]: m");
}

TEST(Node, RewrittenTextsKeepTheirPlace) {
  const Node copy = yaml("a:\n  b: [x, 1]").at("a").with_texts([](const Node& node) {
    return node.text() + "!";
  });
  EXPECT_EQ(copy.json().dump(), R"({"b":["x!",1]})");
  EXPECT_EQ(copy.at("b").items()[0].diagnostic("m").text(), "p.yaml:2:7: a.b[0]: m");
}

TEST(Node, AMissingFileIsInvalid) {
  EXPECT_THAT(complaint([] { Node::read_file("/missing/p.yaml"); }),
              HasSubstr("Cannot read /missing/p.yaml"));
}

}  // namespace
}  // namespace mantlet::document
