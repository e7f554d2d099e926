#include <gtest/gtest.h>

#include <map>
#include <random>

#include "mcp/headers.h"
#include "mcp/lines.h"
#include "mcp/message.h"

namespace mantlet::mcp {
namespace {

int code_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Fault& fault) {
    return fault.code;
  }
  return 0;
}

TEST(Message, IsWrittenAsItWasRead) {
  for (const char* text :
       {R"({"jsonrpc":"2.0","id":"a","method":"m","params":{"n":12345678901234567891}})",
        R"({"jsonrpc":"2.0","method":"m","params":{}})", R"({"jsonrpc":"2.0","id":1,"result":{}})",
        R"({"jsonrpc":"2.0","id":1,"error":{"code":7,"message":"no","data":[1]}})"}) {
    EXPECT_EQ(Message::parse(text).dump(), text);
  }
}

TEST(Message, AKeyTwiceIsRefusedAtAnyDepthAndInAnySpelling) {
  EXPECT_EQ(code_of([] { parse_json(R"([{"a":{"b":1,"\u0062":2}}])"); }), kParseError);
  EXPECT_EQ(code_of([] { parse_json(R"([{"b":1},{"b":{"b":2}}])"); }), 0);
}

TEST(Message, TheIdOfABrokenOneIsFoundUnlessItIsInDoubt) {
  EXPECT_EQ(salvage_id(R"({"params":{"id":1},"id":"a","method":)"), "a");
  EXPECT_TRUE(salvage_id(R"({"id":1,"id":2})").is_null());
  EXPECT_EQ(salvage_id(R"({"id":12,)"), 12);
  EXPECT_TRUE(salvage_id(R"({"id":12)").is_null());
  EXPECT_TRUE(salvage_id("noise").is_null());
}

TEST(LineSplitter, LinesDoNotDependOnHowTheBytesArrive) {
  const std::string input = "one\r\n\n \r\n" + std::string(5000, 'x') + "\ntwo\n";
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  for (int round = 0; round < 200; ++round) {
    LineSplitter splitter(2000);
    std::vector<std::string> lines;
    for (std::string_view rest = input; !rest.empty();) {
      std::string_view piece = rest.substr(0, 1 + random() % 3000);
      rest.remove_prefix(piece.size());
      while (const auto line = splitter.next(piece)) {
        lines.push_back(line->is_oversized ? "oversized" : line->text);
      }
    }
    EXPECT_EQ(lines, (std::vector<std::string>{"one\r", "oversized", "two"}));
  }
}

TEST(LineSplitter, AnOversizedLineKeepsItsIdFromEitherEnd) {
  const std::string filler = R"("result":")" + std::string(5000, 'x') + '"';
  for (const std::string& line : {R"({"id":7,)" + filler + "}\n", "{" + filler + ",\"id\":7}\n"}) {
    std::string_view bytes = line;
    EXPECT_EQ(LineSplitter(2000).next(bytes).value().id, 7);
  }
}

TEST(LineSplitter, AnOversizedLineKeepsItsIdWhereverItsStartIsCut) {
  for (std::string line : {R"({"id":7,"result":")", R"({"id":7, "result":")"}) {
    while (line.size() < 5000) {
      line += "é";
    }
    line += "\"}\n";
    std::string_view bytes = line;
    EXPECT_EQ(LineSplitter(2000).next(bytes).value().id, 7);
  }
}

TEST(Headers, MirroredArgumentsAgreeOnlyWithTheirOwnValues) {
  const auto mirrored = mirrored_arguments(
      Json::parse(R"({"properties":{"region":{"type":"string","x-mcp-header":"Region"}}})"));
  for (const char* region : {"west", " padded", "a\r\nb: c", "Zürich", "=?base64?YQ==?="}) {
    const Json arguments = Json::Object{{"region", region}};
    const Message call =
        Message::request(1, "tools/call", Json::Object{{"name", "f"}, {"arguments", arguments}});
    const std::map<std::string, std::string> sent(std::from_range, mirror(call, mirrored));
    const auto header = [&](std::string_view name) -> std::optional<std::string_view> {
      return sent.at(std::string(name));
    };
    EXPECT_FALSE(sent.at("Mcp-Param-Region").contains('\n'));
    EXPECT_EQ(code_of([&] { check_argument_headers(arguments, mirrored, header); }), 0);
    for (const Json& other : Json::Array{Json::Object{{"region", "east"}}, Json::Object{}}) {
      EXPECT_EQ(code_of([&] { check_argument_headers(other, mirrored, header); }), kHeaderMismatch);
    }
  }
}

TEST(Headers, AMethodStaysWithinItsHeader) {
  EXPECT_EQ(mirror(Message::request(1, "tools/list"), {}).at(0).second, "tools/list");
  EXPECT_EQ(mirror(Message::request(1, "a\r\nb"), {}).at(0).second, "=?base64?YQ0KYg==?=");
}

}  // namespace
}  // namespace mantlet::mcp
