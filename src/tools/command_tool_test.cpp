#include "tools/command_tool.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "base/crypto.h"
#include "base/text.h"
#include "jail/temporary_folder.h"
#include "mantlet/error.h"

namespace mantlet::tools {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class CommandTools : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directory(folder.path() + "/work");
    fs::create_directory(folder.path() + "/out");
  }

  void write(const std::string& name, const std::string& text) const {
    std::ofstream(folder.path() + '/' + name) << text;
    fs::permissions(folder.path() + '/' + name, fs::perms::owner_all);
  }

  CommandTool load(const std::string& keys) const {
    const auto node = document::Node::parse_yaml("group: {tool: {" + keys + "}}", "mantlet.yaml");
    return read_command_tools(
               node, {.directory = folder.path(), .hidden_paths = hidden, .jailer = JAILER})
        .at(0);
  }

  std::string load_error(const std::string& keys) const {
    try {
      load(keys);
      return "loaded";
    } catch (const document::Invalid& invalid) {
      return invalid.what();
    }
  }

  // What it printed, or the code of its error.
  static std::string call(const CommandTool& tool, const std::string& arguments = "{}") {
    try {
      return reply_of(tool, arguments).at("stdout").as_string();
    } catch (const Error& error) {
      return error.code;
    }
  }

  static Json reply_of(const CommandTool& tool, const std::string& arguments = "{}") {
    const Json::Object action{{"arguments", Json::parse(arguments)}};
    return tool.call(gate::Permit(gate::Unguarded{"a test"}, action), {});
  }

  // It prints each of its arguments in brackets.
  CommandTool printer(const std::string& args, const std::string& more = "") const {
    return load("command: /usr/bin/printf, args: ['[%s]', " + args + "], " + more);
  }

  CommandTool shell(const std::string& script, const std::string& more = "") const {
    return load("command: /bin/sh, args: [-c, '" + script + "'], " + more);
  }

  jail::TemporaryFolder folder{"/tmp"};
  std::vector<std::string> hidden;
};

TEST_F(CommandTools, ReturnTheExitCodeAndBothStreamsAsText) {
  EXPECT_EQ(reply_of(shell(R"(printf "a\377b"; echo $WHO >&2; exit 3)", "env: {WHO: 7}")),
            Json::parse(R"({"exitCode": 3, "stdout": "a\ufffdb", "stderr": "7\n"})"));
  EXPECT_EQ(reply_of(shell("kill -9 $$")).at("signal"), Json("SIGKILL"));
}

TEST_F(CommandTools, AValueIsOnlyEverTextWithinOneArgument) {
  const CommandTool tool = printer("'{a}', '--count={n}', 5");
  EXPECT_EQ(call(tool, R"({"a": "x y; $(id) {n}", "n": -2})"), "[x y; $(id) {n}][--count=-2][5]");
  for (const char* wrong :
       {R"({"n": 1})", R"({"a": {}, "n": 1})", R"({"a": "\u0000", "n": 1})", "7"}) {
    EXPECT_EQ(call(tool, wrong), "stdio.arg_invalid") << wrong;
  }
}

TEST_F(CommandTools, AValueCannotBecomeAnOption) {
  const std::string schema = "inputSchema: {properties: {a: {type: [string, number, array]}}}";
  EXPECT_EQ(call(printer("'{a}'", schema), R"({"a": ["a", "b"]})"), "[a][b]");
  for (const char* value : {R"("--output=x")", "-5", R"(["a", "-b"])"}) {
    const std::string arguments = std::string(R"({"a": )") + value + "}";
    EXPECT_EQ(call(printer("'{a}'", schema), arguments), "stdio.arg_invalid") << value;
    EXPECT_EQ(call(printer("--, '{a}.txt'", schema), arguments), "stdio.arg_invalid") << value;
  }
  EXPECT_EQ(call(printer("'{a}-{b}'"), R"({"a": "", "b": "rf"})"), "stdio.arg_invalid");
  EXPECT_EQ(call(printer("'{a}'"), R"({"a": "a-b"})"), "[a-b]");
  EXPECT_EQ(call(printer("'{a}'", "allowLeadingDash: [a]"), R"({"a": -5})"), "[-5]");
}

TEST_F(CommandTools, OptionalValuesAreLeftOutAndArraysRepeated) {
  const CommandTool tool =
      printer("'{mode}', [-n, '{count}'], [-e, '{words}']",
              "inputSchema: {properties: {mode: {}, count: {}, words: {type: array}}}");
  EXPECT_EQ(call(tool, R"({"mode": "fast"})"), "[fast]");
  EXPECT_EQ(call(tool, R"({"mode": ["fast"]})"), "stdio.arg_invalid");
  EXPECT_EQ(call(tool, R"({"mode": "slow", "count": 0, "words": ["a", "b"]})"),
            "[slow][-n][0][-e][a][-e][b]");
}

TEST_F(CommandTools, OtherBracesStayText) {
  EXPECT_EQ(call(printer("'HEAD^{{tree}}', '{{.Name}}', 'a{3}', '${X}', '{}', '{', '{a'")),
            "[HEAD^{tree}][{{.Name}}][a{3}][${X}][{}][{][{a]");
}

TEST_F(CommandTools, InputTakesAnyValue) {
  EXPECT_EQ(call(load("command: /bin/cat, stdin: '{a} {b}'"), R"({"a": "-x", "b": {"c": 1}})"),
            R"(-x {"c":1})");
}

TEST_F(CommandTools, ALimitThatIsHitIsAnError) {
  EXPECT_EQ(call(shell("sleep 50", "timeoutMs: 50")), "stdio.timeout");
  EXPECT_EQ(call(shell("echo 1234", "maxOutputBytes: 4")), "stdio.output_limit");
  EXPECT_EQ(call(shell("echo 123", "maxOutputBytes: 4")), "123\n");
}

TEST_F(CommandTools, RootsSayWhatIsReadAndWhatIsWritten) {
  write("work/page", "text");
  write("work/key", "secret");
  write("mantlet.yaml", "secret");
  hidden = {folder.path() + "/mantlet.yaml"};
  EXPECT_EQ(call(shell("cat mantlet.yaml work/key work/page", "read: [.], deny: [work/key]")),
            "text");
  call(shell("cp work/page out; touch work/new", "read: [work], write: [out]"));
  EXPECT_TRUE(fs::exists(folder.path() + "/out/page"));
  EXPECT_FALSE(fs::exists(folder.path() + "/work/new"));
  EXPECT_EQ(call(shell("touch new && ls new", "cwd: work")), "new\n");
}

TEST_F(CommandTools, APinnedScriptStopsRunningOnceItIsChanged) {
  const std::string script = "#!/bin/sh\necho one\n";
  write("script", script);
  const std::string digest = base::to_hex(base::sha256(script));
  const CommandTool tool = load("command: ./script, cwd: work, sha256: '" + digest + "'");
  EXPECT_EQ(call(tool), "one\n");
  write("script", "#!/bin/sh\necho two\n");
  EXPECT_EQ(call(tool), "stdio.executable_not_allowed");
}

TEST_F(CommandTools, MistakesAreFoundWhenTheyAreLoaded) {
  write("out/script", "#!/bin/sh\n");
  const std::pair<const char*, const char*> mistakes[] = {
      {"command: /bin/sh, timeout: 5", "timeoutMs"},
      {"command: /no/such", "There is no file"},
      {"command: /bin/sh, read: [absent]", "There is no"},
      {"command: /bin/sh, args: [{name}]", "Put quotes"},
      {"command: /bin/sh, args: ['{cuont}'], inputSchema: {properties: {count: {}}}", "cuont"},
      {"command: /bin/sh, inputSchema: {type: 5}", "inputSchema"},
      {"command: /bin/sh, sha256: abc", "64 hexadecimal"},
      {"command: /bin/sh, cwd: /", "The working folder is /"},
      {"command: out/script, write: [out]", "may write"},
  };
  for (const auto& [keys, complaint] : mistakes) {
    EXPECT_THAT(load_error(keys),
                testing::AllOf(HasSubstr("mantlet.yaml:1:"), HasSubstr(complaint)));
  }
}

}  // namespace
}  // namespace mantlet::tools
