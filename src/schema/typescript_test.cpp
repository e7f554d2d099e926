#include "schema/typescript.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace mantlet::schema {
namespace {

using ::testing::HasSubstr;

std::string returning(const std::string& schema) {
  return describe_tools(Json::parse(R"([{"name":"f","outputSchema":)" + schema + "}]"));
}

TEST(TypeScript, DeclaresToolsAndWhatTheyReferTo) {
  const Json tools = Json::parse(R"([
    {"name":"find-orders","description":"Finds orders.\r\nEnds */ here.","inputSchema":{
      "type":"object","required":["a b"],"properties":{
        "a b":{"$ref":"#/$defs/order_state"},
        "limit":{"type":"integer","description":"At most.","default":10},
        "next":{"$ref":"#"}},
      "$defs":{"order_state":{"enum":["open","paid"]}}}},
    {"name":"new","outputSchema":{
      "$ref":"#/$defs/order_state","$defs":{"order_state":{"enum":["open","paid"]}}}}])");
  EXPECT_EQ(describe_tools(tools), R"(type FindOrdersInput = {
  "a b": OrderState;
  /**
   * At most.
   * @default 10
   */
  limit?: number;
  next?: FindOrdersInput;
};
type OrderState = "open" | "paid";
declare const tools: {
  /**
   * Finds orders.
   * Ends *\/ here.
   */
  "find-orders"(input: FindOrdersInput): Promise<unknown>;
  "new"(input?: unknown): Promise<OrderState>;
};
)");
}

TEST(TypeScript, TranslatesEachKindOfSchema) {
  const char* const cases[][2] = {
      {"false", "never"},
      {R"({"const":{"a":[1]}})", R"({"a":[1]})"},
      {R"({"type":"array","items":{"type":["string","null"]}})", "(string | null)[]"},
      {R"({"prefixItems":[{"type":"string"},{"enum":[1,2]}],"minItems":1,"maxItems":2})",
       "[string, (1 | 2)?]"},
      {R"({"items":[true],"additionalItems":{"type":"boolean"}})", "[unknown?, ...boolean[]]"},
      {R"({"type":"object","additionalProperties":{"type":"number"}})",
       "{ [key: string]: number }"},
      {R"({"type":"object","propertyNames":{"enum":["a","b"]}})",
       R"({ [key in "a" | "b"]?: unknown })"},
      {R"({"allOf":[{"type":"string"},{"anyOf":[{"const":"a"},{"const":"b"}]},{}]})",
       R"(string & ("a" | "b"))"},
      {R"({"$ref":"#/missing"})", "unknown"},
      {R"({"type":7})", "unknown"},
  };
  for (const auto& [schema, type] : cases) {
    EXPECT_THAT(returning(schema), HasSubstr("Promise<" + std::string(type) + ">;"));
  }
}

TEST(TypeScript, AnAliasHidesNoBuiltInType) {
  EXPECT_THAT(returning(R"({"$ref":"#/$defs/Promise","$defs":{"Promise":true}})"),
              HasSubstr("Promise<Promise_2>"));
}

TEST(TypeScript, AHugeSchemaGivesBoundedText) {
  Json::Object members;
  for (int i = 0; i < 8000; ++i) {
    members.emplace_back("member" + std::to_string(i), Json::Object{{"type", "string"}});
  }
  const std::string text = returning(Json(Json::Object{{"properties", members}}).dump());
  EXPECT_LT(text.size(), 100'000);
  EXPECT_THAT(text, HasSubstr("[key: string]: unknown;"));
}

TEST(TypeScript, ToolsShareAliasesUntilAMegabyteHasBeenCompared) {
  const auto has_second_copy = [](std::size_t bytes) {
    Json schema = Json::parse(R"({"allOf":[{"$ref":"#/$defs/a"},{"$ref":"#/$defs/b"}]})");
    const Json large = Json::Object{{"$comment", std::string(bytes, 'x')}};
    schema.set("$defs", Json::Object{{"a", large}, {"b", true}});
    const Json tool = Json::Object{{"name", "f"}, {"inputSchema", schema}};
    return describe_tools(Json::Array{tool, tool}).contains("type B_2");
  };
  EXPECT_FALSE(has_second_copy(1000));
  EXPECT_TRUE(has_second_copy(1 << 20));
}

}  // namespace
}  // namespace mantlet::schema
