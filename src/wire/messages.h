// Everything that the host and a worker say to each other. Both are built together, so these
// messages have no version. Values are run-js-v1 text, and the module loader's are plain JSON.

#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

namespace mantlet::wire {

// Bounds that a sound worker keeps to, and that the host holds any worker to.
inline constexpr std::size_t kMaxNameBytes = 256;
// Longer than any declared path, so that one which was cut to fit matches none.
inline constexpr std::size_t kMaxPathBytes = 2048;
inline constexpr std::size_t kMaxMessageBytes = 16 * 1024;
inline constexpr std::size_t kMaxPendingTimers = 10'000;

// The zygote's answer when a packet carries a worker. Any other text says why it could not fork.
inline constexpr std::string_view kWorkerPacket = "+";

// Each enum ends in `Count`, by which a decoder checks it.
enum class CallKind : std::uint8_t { Async, Sync, NormalizeModule, LoadModule, Count };
enum class Level : std::uint8_t { Log, Info, Debug, Warn, Error, Count };

// The names that calls to the module loader go by.
inline constexpr std::string_view kNormalizeModule = "moduleLoader.normalize";
inline constexpr std::string_view kLoadModule = "moduleLoader.load";

inline constexpr std::array<std::string_view, 5> kLevelNames{"log", "info", "debug", "warn",
                                                             "error"};

inline std::string_view name_of(Level level) {
  return kLevelNames.at(static_cast<std::size_t>(level));
}

inline Level level_named(std::string_view name) {
  return static_cast<Level>(std::ranges::find(kLevelNames, name) - kLevelNames.begin());
}

// What a line takes of the console's limit. Its newline counts, so that empty lines are bounded.
inline std::size_t console_cost(std::string_view line) {
  return line.size() + 1;
}

// What a program learns of a failed call.
struct Rejection {
  std::string name;
  std::string message;
  std::string code;

  auto fields(this auto& self) { return std::tie(self.name, self.message, self.code); }
};

// From the host.

struct Start {
  std::string source;
  bool is_module = false;
  bool has_module_loader = false;
  std::vector<std::string> async_namespaces;
  std::vector<std::string> sync_namespaces;
  // Empty if there is none.
  std::string input;
  std::int64_t now_ms = 0;
  std::uint64_t seed_high = 0;
  std::uint64_t seed_low = 0;
  std::uint32_t memory_bytes = 0;
  std::uint32_t stack_bytes = 0;
  std::uint32_t arguments_bytes = 0;
  std::uint32_t result_bytes = 0;
  std::uint32_t console_bytes = 0;
  bool reports_lines = false;

  auto fields(this auto& self) {
    return std::tie(self.source, self.is_module, self.has_module_loader, self.async_namespaces,
                    self.sync_namespaces, self.input, self.now_ms, self.seed_high, self.seed_low,
                    self.memory_bytes, self.stack_bytes, self.arguments_bytes, self.result_bytes,
                    self.console_bytes, self.reports_lines);
  }
};

// The outcome of a call. An asynchronous one is an event: the program takes events one at a time,
// in the order sent, and only when it has nothing else to do. That makes a replay exact.
struct Reply {
  std::uint32_t index = 0;
  bool is_event = false;
  std::int64_t now_ms = 0;
  // Empty if the call was rejected.
  std::string value;
  Rejection rejection;

  auto fields(this auto& self) {
    return std::tie(self.index, self.is_event, self.now_ms, self.value, self.rejection);
  }
};

// Also an event.
struct TimerFired {
  std::uint32_t id = 0;
  std::int64_t now_ms = 0;

  auto fields(this auto& self) { return std::tie(self.id, self.now_ms); }
};

using ToGuest = std::variant<Start, Reply, TimerFired>;

// From the worker, and so untrusted.

// Calls are numbered from 1 in the order sent.
struct Call {
  CallKind kind = CallKind::Async;
  std::string name;
  std::string arguments;
  // Where the source makes it, from 1, or 0. It is for people, and decides nothing.
  std::uint32_t line = 0;

  auto fields(this auto& self) { return std::tie(self.kind, self.name, self.arguments, self.line); }
};

// Timers are numbered from 1 in the order sent.
struct SetTimer {
  std::uint32_t delay_ms = 0;

  auto fields(this auto& self) { return std::tie(self.delay_ms); }
};

struct ClearTimer {
  std::uint32_t id = 0;

  auto fields(this auto& self) { return std::tie(self.id); }
};

struct Print {
  Level level = Level::Log;
  std::string text;

  auto fields(this auto& self) { return std::tie(self.level, self.text); }
};

// The next line would pass the console's limit.
struct ConsoleFull {
  static std::tuple<> fields() { return {}; }
};

// The program has taken this many events and can do nothing until the next.
struct Idle {
  std::uint32_t events_taken = 0;

  auto fields(this auto& self) { return std::tie(self.events_taken); }
};

struct Returned {
  std::string value;

  auto fields(this auto& self) { return std::tie(self.value); }
};

struct Threw {
  std::string name;
  std::string message;
  std::string frames;
  // Plain JSON, or empty.
  std::string details;
  // The call whose rejection this is, or 0. The host takes the error's code from its own record.
  std::uint32_t origin = 0;

  auto fields(this auto& self) {
    return std::tie(self.name, self.message, self.frames, self.details, self.origin);
  }
};

// The run cannot complete, although the program threw nothing.
struct GaveUp {
  enum class Reason : std::uint8_t {
    ResultUnserializable,  // `text` says why.
    ResultTooLarge,        // `number` is its size.
    CallNeverAwaited,      // `text` is its name and `number` its id.
    CallAbandoned,         // The same.
    ReplayDiverged,
    Count,
  };

  Reason reason = Reason::ReplayDiverged;
  std::string text;
  std::uint64_t number = 0;

  auto fields(this auto& self) { return std::tie(self.reason, self.text, self.number); }
};

using FromGuest =
    std::variant<Call, SetTimer, ClearTimer, Print, ConsoleFull, Idle, Returned, Threw, GaveUp>;

}  // namespace mantlet::wire
