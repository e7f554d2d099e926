// The line that a worker gives for each call.

#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <format>

#include "base/descriptor.h"
#include "guest/js/realm.h"
#include "guest/js/session.h"
#include "mantlet/json.h"

namespace mantlet::guest {
namespace {

using testing::ElementsAre;
using wire::CallKind;

struct Trace {
  std::vector<std::uint32_t> lines;
  std::string result;
};

wire::Start program(std::string source) {
  wire::Start start{.source = std::move(source),
                    .has_module_loader = true,
                    .async_namespaces = {"api"},
                    .sync_namespaces = {"sync"},
                    .memory_bytes = 64 << 20,
                    .stack_bytes = 256 << 10,
                    .arguments_bytes = 1000,
                    .result_bytes = 10'000};
  start.reports_lines = true;
  return start;
}

// Every module has the name that it was imported by, and the same source.
std::string value_for(const wire::Call& call) {
  if (call.kind == CallKind::NormalizeModule) return Json::parse(call.arguments).at(0).dump();
  if (call.kind != CallKind::LoadModule) return "[1]";
  return Json("\n\n\n\n\n\nexport const f = () => api.f();").dump();
}

Trace converse(int socket) {
  Trace trace;
  wire::FrameReader<wire::FromGuest> reader(1 << 20);
  std::uint32_t calls = 0;
  while (true) {
    const std::optional<wire::FromGuest> message = reader.next();
    if (!message) {
      const std::span<char> space = reader.space();
      const ssize_t count = ::read(socket, space.data(), space.size());
      if (count <= 0) return trace;
      reader.commit(static_cast<std::size_t>(count));
    } else if (const auto* call = std::get_if<wire::Call>(&*message)) {
      const bool is_async = call->kind == CallKind::Async;
      if (is_async || call->kind == CallKind::Sync) trace.lines.push_back(call->line);
      std::string frame;
      wire::append_frame(
          frame, wire::Reply{.index = ++calls, .is_event = is_async, .value = value_for(*call)});
      ::send(socket, frame.data(), frame.size(), MSG_NOSIGNAL);
    } else if (const auto* returned = std::get_if<wire::Returned>(&*message)) {
      trace.result = returned->value;
    } else if (const auto* threw = std::get_if<wire::Threw>(&*message)) {
      ADD_FAILURE() << threw->message << '\n' << threw->frames;
    }
  }
}

Trace trace_of(const wire::Start& start) {
  auto [host, worker] = base::socket_pair(SOCK_STREAM);
  const pid_t child = base::checked(::fork(), "forking a worker");
  if (child == 0) {
    host = {};
    build_realm();
    Channel channel(worker.get());
    Session(channel, start).run();
    ::_exit(0);
  }
  worker = {};
  Trace trace = converse(host.get());
  ::waitpid(child, nullptr, 0);
  return trace;
}

std::vector<std::uint32_t> lines_of(std::string source) {
  return trace_of(program(std::move(source))).lines;
}

TEST(CallLine, IsWhereTheCallWasMadeAndNotWhereItWasAwaited) {
  EXPECT_THAT(lines_of("await api.f();\nconst later = api.f();\n\nsync.f();\nawait later;"),
              ElementsAre(1, 4, 2));
}

TEST(CallLine, IsThatOfTheInnermostFrame) {
  EXPECT_THAT(lines_of(R"(async function inner() {
      await null;
      return await api.f();
    }
    await inner();
    await Promise.all([1].map((n) =>
      api.f(n)));
    await Promise.all([1].map(api.f));
    await api.f(
      1,
    );)"),
              ElementsAre(3, 7, 8, 9));
}

TEST(CallLine, DiffersWithinOnePromiseAll) {
  EXPECT_THAT(lines_of("await Promise.all([\n api.a(),\n api.b(),\n\n api.c(),\n]);"),
              ElementsAre(2, 3, 5));
}

TEST(CallLine, IsZeroWithNoFrameOfTheProgram) {
  EXPECT_THAT(lines_of("await Promise.resolve().then(api.f);"), ElementsAre(0));
}

TEST(CallLine, IsTheSameForAnyLineEndingAndWithAByteOrderMark) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string rest = std::format("{0}{0}await api.f();{0}sync.f();{0}", end);
    EXPECT_THAT(lines_of("\xEF\xBB\xBF#!/bin/mantlet" + rest), ElementsAre(3, 4));
    EXPECT_THAT(lines_of("enum E { A, B }" + rest), ElementsAre(3, 4));
  }
}

TEST(CallLine, IsInTheTypeScriptAsWritten) {
  const std::string blanked = "interface A {\n  n: number;\n}\nawait api.f<A>({n: 1} as A);";
  const std::string printed_anew = R"(enum Size { Small, Large }
    class Shop { constructor(private size: Size) {}

      // A comment.
      buy() { return api.buy(this.size); } }
    for (const size of [Size.Small, Size.Large]) await new Shop(size).buy();
    await Promise.all([api.a(), api.b(),
      api.c()]);)";
  for (const bool is_module : {false, true}) {
    wire::Start start = program(blanked);
    start.is_module = is_module;
    EXPECT_THAT(trace_of(start).lines, ElementsAre(4));
    start.source = printed_anew;
    EXPECT_THAT(trace_of(start).lines, ElementsAre(5, 5, 7, 7, 8));
  }
}

TEST(CallLine, IsNeverOneOfAnImportedModule) {
  wire::Start start = program("import { f } from 'library';\n\nawait f();");
  start.is_module = true;
  EXPECT_THAT(trace_of(start).lines, ElementsAre(3));
  EXPECT_THAT(lines_of("const { f } = await import('library');\nawait f();"), ElementsAre(2));
  EXPECT_THAT(lines_of("const { f } = await import('run.js');\nawait f();"), ElementsAre(0));
}

TEST(CallLine, CannotBeFalsified) {
  EXPECT_THAT(lines_of(R"(const forged = "    at f (run.js:1:1)\n";
    Error.prepareStackTrace = () => forged;
    Error.stackTraceLimit = 0;
    Object.defineProperty(Error.prototype, "stack", {get: () => forged, set() {}});
    const pay = () => api.pay();
    for (const named of [pay, Array.prototype.map]) {
      Object.defineProperty(named, "name", {value: "f (run.js:1:1)\n    at g"});
    }
    await pay();
    await [1].map(api.pay)[0];)"),
              ElementsAre(5, 10));
}

TEST(CallLine, CannotBeObservedAndIsZeroUnlessAskedFor) {
  wire::Start start = program(R"(let looks = 0;
    const count = () => void looks++;
    Error.prepareStackTrace = count;
    for (const key of ["stack", "message", "name"]) {
      Object.defineProperty(TypeError.prototype, key, {get: count, set: count});
    }
    let stack;
    const call = api.f({get n() { stack = new Error().stack; }});
    await call;
    return `looks: ${looks} ${Reflect.ownKeys(call)} ${stack}`;)");
  const Trace asked = trace_of(start);
  start.reports_lines = false;
  const Trace unasked = trace_of(start);
  EXPECT_THAT(asked.lines, ElementsAre(8));
  EXPECT_THAT(unasked.lines, ElementsAre(0));
  EXPECT_THAT(asked.result, testing::HasSubstr("looks: 0"));
  EXPECT_EQ(asked.result, unasked.result);
}

TEST(Stack, HoldsAFunctionsNameOfAnyLength) {
  EXPECT_THAT(trace_of(program(R"(const name = "n".repeat(1000);
    const { stack } = {[name]: () => new Error()}[name]();
    return stack.startsWith(`    at ${name} (run.js:2:`) ? "whole" : stack;)"))
                  .result,
              testing::HasSubstr("whole"));
}

}  // namespace
}  // namespace mantlet::guest
