#include "schema/schema.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "base/text_file.h"

namespace mantlet::schema {
namespace {

using ::testing::HasSubstr;

std::string verdict(std::string_view schema, const Json& value) {
  try {
    return Schema(Json::parse(schema)).violation(value).value_or("fits");
  } catch (const std::invalid_argument& failure) {
    return failure.what();
  }
}

Json nested(int levels, Json innermost, const char* key) {
  for (int i = 0; i < levels; ++i) {
    Json::Object wrapper;
    wrapper.emplace_back(key, std::move(innermost));
    innermost = std::move(wrapper);
  }
  return innermost;
}

TEST(Schema, PatternsTakeBoundedMemory) {
  const auto with_patterns = [](int count) {
    Json::Array parts;
    for (int i = 0; i < count; ++i) {
      parts.emplace_back(Json::Object{{"pattern", "(?:a|b){1000}" + std::to_string(i)}});
    }
    return verdict(Json(Json::Object{{"allOf", parts}}).dump(), nullptr);
  };
  EXPECT_EQ(with_patterns(10), "fits");
  EXPECT_THAT(with_patterns(4000), HasSubstr("take more than 64 MiB"));
}

TEST(Schema, ConstantsWithinOneAnotherTakeBoundedMemory) {
  const auto with_levels = [](int levels) {
    Json::Array references;
    std::string pointer = "#/x";
    for (int i = 0; i < levels; ++i, pointer += "/const") {
      references.emplace_back(Json::Object{{"$ref", pointer}});
    }
    const Json constant = nested(levels + 1, std::string(1 << 20, 'x'), "const");
    return verdict(Json(Json::Object{{"anyOf", references}, {"x", constant}}).dump(), nullptr);
  };
  EXPECT_THAT(with_levels(2), HasSubstr("(anyOf)"));
  EXPECT_THAT(with_levels(100), HasSubstr("take more than 64 MiB"));
}

TEST(Schema, EachKeywordAcceptsAndRefuses) {
  const char* const cases[][4] = {
      {R"({"type":["integer","null"]})", "1.0", "1.5", "must be of type null or integer (type)"},
      {R"({"enum":[{"a":1,"b":2},"x"]})", R"({"b":2,"a":1})", R"("y")", "(enum)"},
      {R"({"const":0})", "-0", "false", "(const)"},
      {R"({"minimum":1,"exclusiveMaximum":2})", "1", "2", "must be below 2"},
      {R"({"multipleOf":0.01})", "19.99", "0.075", "a multiple of 0.01"},
      {R"({"maxLength":1})", R"("😀")", R"("ab")", "at most 1 character (maxLength)"},
      {R"({"format":"email","pattern":"^\\p{L}+$"})", R"("é")", R"("1")", "(pattern)"},
      {R"({"prefixItems":[{}],"items":false})", "[1]", "[1,2]", "at /1 is not allowed (items)"},
      {R"({"items":[{}],"additionalItems":false})", "[1]", "[1,2]", "at /1 is not allowed"},
      {R"({"contains":{"const":1},"maxContains":1})", "[1,2]", "[1,1]", "(maxContains)"},
      {R"({"uniqueItems":true})", R"([1,"1",[1]])", "[[1],[1.0]]", "(uniqueItems)"},
      {R"({"required":["a"]})", R"({"a":null})", "{}", R"(must have the member "a")"},
      {R"({"patternProperties":{"^x":true},"additionalProperties":false})", R"({"x1":1})",
       R"({"a/\u001b":1})", "at /a~1\\u001b is not allowed (additionalProperties)"},
      {R"({"propertyNames":{"maxLength":1}})", R"({"a":1})", R"({"ab":1})", "(propertyNames)"},
      {R"({"dependencies":{"a":["b"]}})", R"({"b":1})", R"({"a":1})", "(dependentRequired)"},
      {R"({"oneOf":[{"minimum":1},{"maximum":2}]})", "3", "1", "only one"},
      {R"({"anyOf":[{"type":"null"},{"items":{"type":"string"}}]})", "null", "[1]", "at /0 must"},
      {R"({"if":{"minimum":5},"then":{"const":5},"else":{"not":{"const":1}}})", "5", "1", "(not)"},
      {R"({"anyOf":[{"properties":{"a":{"const":1}}},true],"unevaluatedProperties":false})",
       R"({"a":1})", R"({"a":2})", "at /a is not allowed"},
      {R"({"$ref":"#/definitions/a~1b c","definitions":{"a/b c":{"type":"null"}},"const":null})",
       "null", "1", "The value is not"},
      {R"({"$id":"http://x/a/b","$ref":"../c#n","$defs":{"c":{"$id":"/c","$anchor":"n","const":1}}})",
       "1", "2", "(const)"},
      {R"({"$schema":"http://json-schema.org/draft-07/schema#","$ref":"#/x","x":{"minimum":1},
           "maximum":1})",
       "2", "0", "(minimum)"},
  };
  for (const auto& [schema, good, bad, complaint] : cases) {
    EXPECT_EQ(verdict(schema, Json::parse(good)), "fits") << schema;
    EXPECT_THAT(verdict(schema, Json::parse(bad)), HasSubstr(complaint)) << schema;
  }
}

TEST(Schema, PatternsOfPythonAndOfOlderJavaScriptWork) {
  const char* const cases[][3] = {
      {R"((?i)^(?P<a>[\w\-\_]+)\:(?P=a)$)", "a_B:A_b", "a:b"},
      {R"(\A\d{,2}\ \p{L}\Z)", "12 é", "123 é"},
      {R"(^[\w-.]+\-[+-\d]$)", "a-.-1", "a/-1"},
      {R"(^{\w{2}}]$)", "{ab}]", "ab"},
  };
  for (const auto& [pattern, good, bad] : cases) {
    const std::string schema = Json(Json::Object{{"pattern", pattern}}).dump();
    EXPECT_EQ(verdict(schema, good), "fits") << pattern;
    EXPECT_THAT(verdict(schema, bad), HasSubstr("(pattern)")) << pattern;
  }
}

TEST(Schema, AnInvalidSchemaIsRefusedWithItsPlace) {
  const char* const cases[][2] = {
      {"1", "invalid schema: expected an object, true or false"},
      {R"({"properties":{"a":{"type":"strng"}}})",
       R"(at /properties/a/type: unknown type; did you mean "string"?)"},
      {R"({"properties":{"a":"string"}})", "at /properties/a: expected an object"},
      {R"({"required":true})", "at /required: expected an array"},
      {R"({"minLength":-1})", "a whole number from 0"},
      {R"({"multipleOf":0})", "above 0"},
      {R"({"anyOf":[]})", "at least one"},
      {R"({"not":[]})", "at /not: expected an object"},
      {R"({"pattern":"("})", "at /pattern: invalid pattern"},
      {R"({"$defs":{"a":{"$ref":"#/$defs/b"}}})", "at /$defs/a/$ref: there is no #/$defs/b"},
      {R"({"$ref":"https://example.com/s"})", "none is fetched"},
      {R"({"$schema":"http://json-schema.org/draft-04/schema#"})", "not supported"},
  };
  for (const auto& [schema, complaint] : cases) {
    EXPECT_THAT(verdict(schema, nullptr), HasSubstr(complaint)) << schema;
  }
}

TEST(Schema, WhatCannotBeDecidedIsAViolationEvenUnderNot) {
  EXPECT_THAT(verdict(R"({"not":{"$ref":"#"}})", 1), HasSubstr("nest too deeply"));
  EXPECT_THAT(verdict(R"({"not":{"pattern":"^(a+)+\\1$"}})", std::string(100, 'a') + "!"),
              HasSubstr("a pattern takes too many steps"));

  Json::Object levels{{"60", false}};
  for (int i = 0; i < 60; ++i) {
    const Json next = Json::Object{{"$ref", "#/$defs/" + std::to_string(i + 1)}};
    levels.emplace_back(std::to_string(i), Json::Object{{"anyOf", Json::Array{next, next}}});
  }
  const std::string doubling =
      R"({"not":{"$ref":"#/$defs/0"},"$defs":)" + Json(levels).dump() + "}";
  EXPECT_THAT(verdict(doubling, 1), HasSubstr("too many steps"));
}

TEST(Schema, DeepValuesAndSchemasAreChecked) {
  const char* const chain = R"({"oneOf":[{"type":"null"},
      {"type":"object","properties":{"a":{"$ref":"#"}}},
      {"type":"object","properties":{"a":{"$ref":"#"}},"not":{}}]})";
  EXPECT_EQ(verdict(chain, nested(1024, nullptr, "a")), "fits");
  EXPECT_THAT(verdict(chain, nested(1024, 1, "a")), HasSubstr("(oneOf)"));
  EXPECT_EQ(verdict(nested(1024, true, "not").dump(), 1), "fits");
}

TEST(Schema, WideValuesStayWithinTheBudget) {
  Json::Array names;
  Json::Object members;
  for (int i = 0; i < 20'000; ++i) {
    names.emplace_back("k" + std::to_string(i));
    members.emplace_back(names.back().as_string(), true);
  }
  const Schema object(Json::Object{{"properties", members}, {"required", names}});
  EXPECT_EQ(object.violation(members), std::nullopt);
  const Schema array(Json::Object{{"uniqueItems", true}, {"items", Json::Object{{"enum", names}}}});
  EXPECT_EQ(array.violation(names), std::nullopt);
  names.emplace_back("k7");
  EXPECT_NE(array.violation(names), std::nullopt);
}

void run_suite(const char* folder, Dialect dialect, int expected_remote) {
  const char* cases = std::getenv("MANTLET_CASES");
  if (cases == nullptr) GTEST_SKIP() << "MANTLET_CASES is not set";
  int remote = 0;
  int checked = 0;
  const auto suite = std::filesystem::path(cases) / "json-schema" / folder;
  for (const auto& file : std::filesystem::directory_iterator(suite)) {
    const Json groups = Json::parse(base::read_text_file(file.path(), 1 << 24));
    for (const Json& group : groups.as_array()) {
      SCOPED_TRACE(file.path().filename().string() + ": " + group.at("description").as_string());
      try {
        const Schema schema(group.at("schema"), dialect);
        for (const Json& test : group.at("tests").as_array()) {
          const std::optional<std::string> violation = schema.violation(test.at("data"));
          EXPECT_EQ(!violation, test.at("valid").as_bool())
              << test.dump() << violation.value_or("");
          ++checked;
        }
      } catch (const std::invalid_argument& failure) {
        EXPECT_THAT(failure.what(), HasSubstr("none is fetched"));
        ++remote;
      }
    }
  }
  EXPECT_GT(checked, 0);
  EXPECT_EQ(remote, expected_remote);
  testing::Test::RecordProperty("checked", checked);
}

TEST(TestSuite, Draft2020) {
  run_suite("draft2020-12", Dialect::Draft2020, 7);
}

TEST(TestSuite, Draft7) {
  run_suite("draft7", Dialect::Draft7, 2);
}

}  // namespace
}  // namespace mantlet::schema
