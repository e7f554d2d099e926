// Whole runs. In the sanitizer build, these also cover the worker's own code.

#include "mantlet/runner.h"

#include <gmock/gmock.h>

#include <thread>

namespace mantlet {
namespace {

using ::testing::HasSubstr;

Runner a_runner() {
  return Runner({.continuation_secret = std::string(32, 's'), .worker_program = SOUND_WORKER});
}

RunInput with_echo(std::string source) {
  const HostFunction echo = [](const Call& call) { return call.arguments.at(0); };
  return {.source = std::move(source), .host_functions = {{"api.echo", echo}}};
}

// The result as JSON, or the error's code, message and frames.
std::string text_of(const RunResult& result) {
  if (const auto* failed = std::get_if<Failed>(&result.outcome)) {
    return failed->error.code + ": " + failed->error.message + "\n" + failed->error.frames;
  }
  const auto& value = std::get<Completed>(result.outcome).value;
  return value ? value->dump() : "undefined";
}

std::string outcome_of(std::string source) {
  return text_of(a_runner().run(with_echo(std::move(source))));
}

TEST(Runner, RunsTypeScriptWithInputAndHostFunctions) {
  RunInput input =
      with_echo("enum E { A = 2 }\nconst n: number = input.n; return api.echo([n, E.A])");
  input.input = Json::Object{{"n", 1}};
  EXPECT_EQ(text_of(a_runner().run(input)), "[1,2]");
}

TEST(Runner, TellsUndefinedFromNull) {
  EXPECT_EQ(outcome_of("return"), "undefined");
  EXPECT_EQ(outcome_of("return null"), "null");
}

TEST(Runner, GivesRichValuesAsTheNearestJson) {
  EXPECT_EQ(outcome_of("return [new Date(0), new Set([1]), 2n ** 64n, [1, , 3], { é: '\\n' }]"),
            R"(["1970-01-01T00:00:00.000Z",[1],"18446744073709551616",[1,null,3],{"é":"\n"}])");
  EXPECT_THAT(outcome_of("const a = []; a.push(a); return a"),
              HasSubstr("RUN_SERIALIZATION_ERROR"));
}

TEST(Runner, AKeyNamedProtoStaysData) {
  EXPECT_EQ(outcome_of(R"(return api.echo(JSON.parse('{"__proto__": {"a": 1}}')))"),
            R"({"__proto__":{"a":1}})");
}

TEST(Runner, ResumesInAnotherRunnerWithoutRepeatingACall) {
  std::vector<std::string> keys;
  RunInput input{.source = "const n = await api.count(); return [n, await api.ask('pay?')]"};
  input.host_functions["api.count"] = [&](const Call& call) {
    keys.push_back(call.idempotency_key);
    return Json(keys.size());
  };
  input.host_functions["api.ask"] = [](const Call& call) -> std::variant<Json, Interrupt> {
    if (call.resume) return call.resume->resolution;
    return Interrupt{"approval"};
  };

  const RunResult first = a_runner().run(input);
  const auto& waiting = std::get<Interrupted>(first.outcome);
  ASSERT_EQ(waiting.interruptions.size(), 1);
  EXPECT_EQ(waiting.interruptions[0].arguments, Json::Array{"pay?"});
  EXPECT_EQ(waiting.interruptions[0].payload, "approval");

  input.continuation = waiting.continuation;
  input.resolutions[waiting.interruptions[0].id] = true;
  const RunResult second = a_runner().run(input);
  EXPECT_EQ(text_of(second), "[1,true]");
  EXPECT_EQ(second.id, first.id);
  EXPECT_THAT(keys, ::testing::ElementsAre(::testing::StartsWith(first.id + ":1:")));
}

TEST(Runner, ShowsTheProgramOnlyErrorsThatAreMeantForIt) {
  RunInput input{.source =
                     "return Promise.all([api.open(), api.secret()].map(call => "
                     "call.catch(error => error.code + ' ' + error.message)))"};
  input.host_functions["api.open"] = [](const Call&) -> Json { throw Error("gone", "NOT_FOUND"); };
  input.host_functions["api.secret"] = [](const Call&) -> Json { throw std::range_error("pw"); };
  Runner runner = a_runner();
  EXPECT_EQ(text_of(runner.run(input)),
            R"(["NOT_FOUND gone","RUN_HOST_FUNCTION_ERROR Host function failed."])");

  input.source = "await api.secret()";
  const RunResult result = runner.run(input);
  EXPECT_THROW(std::rethrow_exception(std::get<Failed>(result.outcome).cause), std::range_error);
}

TEST(Runner, PassesOnConsoleOutputAndRunsTimers) {
  std::string output;
  RunInput input{.source =
                     "await new Promise(done => setTimeout(done, 1));\n"
                     "console.warn(new Map([[1, new TextEncoder().encode('é')]]))"};
  input.on_console = [&](std::string_view level, std::string_view text) {
    output.append(level).append(" ").append(text);
  };
  EXPECT_EQ(text_of(a_runner().run(input)), "undefined");
  EXPECT_EQ(output, "warn Map(1) { 1 => Uint8Array(2) [ 195, 169 ] }");
}

TEST(Runner, GivesEachBadProgramItsOwnErrorAndCarriesOn) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"let a: number = 1;\nreturn a +;", "run.js:2:"},
      {"const f = () => 1 + f(); f()", "Maximum call stack size exceeded"},
      {"const all = []; for (;;) all.push({ all })", "out of memory"},
      {"return 'x'.repeat(2 ** 20)", "byte size limit"},
      {"let a = []; for (let i = 0; i < 3000; i++) a = [a]; return a", "levels deep"},
      {"return () => {}", "Cannot stringify a function"},
      {"api.echo(1)", "RUN_DETACHED_BRIDGE_REQUEST"},
      {"await new Promise(() => {})", "RUN_TIMEOUT"},
  };
  Runner runner = a_runner();
  for (const auto& [source, expected] : cases) {
    RunInput input = with_echo(source);
    input.limits.memory_limit_bytes = 8 * 1024 * 1024;
    EXPECT_THAT(text_of(runner.run(input)), HasSubstr(expected)) << source;
  }
  EXPECT_EQ(text_of(runner.run({.source = "return 1"})), "1");
}

TEST(Runner, StopsAnEndlessLoopOnRequestOrAtItsDeadline) {
  Runner runner = a_runner();
  EXPECT_THAT(text_of(runner.run({.source = "for (;;);", .limits = {.timeout_ms = 50}})),
              HasSubstr("RUN_TIMEOUT"));

  std::stop_source stop;
  std::jthread stopper;
  const auto stop_from_a_thread = [&](std::string_view, std::string_view) {
    stopper = std::jthread([&] { stop.request_stop(); });
  };
  EXPECT_THAT(text_of(runner.run({.source = "console.log(); for (;;);",
                                  .on_console = stop_from_a_thread,
                                  .stop = stop.get_token()})),
              HasSubstr("RUN_ABORTED"));
}

TEST(Runner, RefusesTheCallersMistakesByThrowing) {
  EXPECT_THROW(Runner({.continuation_secret = "short"}), std::invalid_argument);
  Runner runner = a_runner();
  EXPECT_THROW((void)runner.run({.limits = {.timeout_ms = 0}}), std::invalid_argument);
  EXPECT_THROW((void)runner.run({.host_functions = {{"bare", {}}}}), std::invalid_argument);
  EXPECT_THROW((void)runner.run({.source = "'\xff'"}), std::invalid_argument);
}

TEST(Runner, NamesAWorkerThatIsMissing) {
  Runner runner({.worker_program = "/nowhere/mantlet-worker"});
  EXPECT_THAT(text_of(runner.run({.source = "return 1"})),
              ::testing::AllOf(HasSubstr("RUN_WORKER_UNAVAILABLE"), HasSubstr("/nowhere")));
}

}  // namespace
}  // namespace mantlet
