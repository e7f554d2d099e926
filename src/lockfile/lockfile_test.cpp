#include "lockfile/lockfile.h"

#include <gtest/gtest.h>

namespace mantlet::lockfile {
namespace {

using enum Difference;

Lockfile sample() {
  return Lockfile(document::Node::parse_yaml(R"(
lockfileVersion: "1"
servers:
  - id: crm
    endpoint: https://crm
    tools:
      - {name: get, inputSchemaSha256: i, descriptionSha256: d, annotationsSha256: a,
         capabilities: [data.read]}
  - {id: local, tools: [{name: ping}]}
)",
                                             "lock"));
}

TEST(Lockfile, ReportsEveryDifferenceInOrder) {
  const std::pair<const char*, std::vector<Difference>> cases[] = {
      {R"({"server":{"id":"crm"},"tool":{"name":"get"}})", {}},
      {R"({"server":{"id":"alias","endpoint":"https://crm"},
           "tool":{"name":"get","schemaHash":"i","capabilities":["data.read"]}})",
       {}},
      {R"({"server":{"id":"other"},"tool":{"name":"ping"}})", {UnknownServer}},
      {R"({"server":1})", {UnknownServer}},
      {R"({"server":{"id":"local","endpoint":"https://x"},"tool":{"name":"get"}})",
       {Endpoint, UnknownTool}},
      {R"({"server":{"id":"crm"},"tool":{"name":"get","schemaHash":1,"outputSchemaHash":"x",
           "descriptionHash":"x","annotationsHash":"x","capabilities":["data.delete"]}})",
       {InputSchema, OutputSchema, Description, Annotations, ExtraCapability}},
  };
  const Lockfile lockfile = sample();
  for (const auto& [action, expected] : cases) {
    EXPECT_EQ(lockfile.differences(Json::parse(action)), expected) << action;
  }
}

TEST(Lockfile, TheFirstServerWithTheIdOrTheEndpointAnswers) {
  const Lockfile lockfile = sample();
  EXPECT_NE(lockfile.find_tool("local", "ping", ""), nullptr);
  EXPECT_EQ(lockfile.find_tool("local", "ping", "https://crm"), nullptr);
  EXPECT_NE(lockfile.find_tool("local", "get", "https://crm"), nullptr);
}

TEST(Lockfile, AnotherVersionIsRefused) {
  const auto root = document::Node::parse_yaml("{lockfileVersion: '2', servers: []}", "lock");
  EXPECT_THROW(Lockfile{root}, document::Invalid);
}

}  // namespace
}  // namespace mantlet::lockfile
