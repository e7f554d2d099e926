// Runs untrusted JavaScript and TypeScript from C++. docs/cpp.md is the guide.

#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "mantlet/error.h"
#include "mantlet/json.h"
#include "mantlet/limits.h"

namespace mantlet {

/// One call of a host function. Its arguments come from the program, so check them before use.
struct Call {
  struct Resume {
    /// What the function returned in its Interrupt.
    Json payload;
    /// The value with which the caller resumed.
    Json resolution;
  };

  Json::Array arguments;
  /// Unique to this call, and the same on every resume.
  std::string idempotency_key;
  /// Present when the function is called again for an interruption of its own.
  std::optional<Resume> resume;
};

/// A host function returns this to suspend the run.
struct Interrupt {
  Json payload;
};

/// If it throws an Error, the program sees that. Of anything else it learns only that it failed.
using HostFunction = std::function<std::variant<Json, Interrupt>(const Call&)>;

struct RunInput {
  std::string source;
  /// Otherwise the source is the body of an async function.
  bool is_module = false;
  /// The program's global `input`.
  std::optional<Json> input;
  /// By path, such as "orders.refund".
  std::map<std::string, HostFunction> host_functions;
  Limits limits;
  /// Without it, console output is dropped.
  std::function<void(std::string_view level, std::string_view text)> on_console;
  /// A request to stop, from any thread, fails the run with RUN_ABORTED.
  std::stop_token stop;

  /// To resume: the token, and a value for one or more of its interruptions, by id.
  std::optional<std::string> continuation;
  std::map<std::string, Json> resolutions;
  /// Binds the token to, say, a user and a tenant. A resume must give the same.
  std::optional<Json> continuation_context;

  /// For a guard: who is calling, such as {principal, tenant}. It overrides the configuration's.
  Json::Object context;
  /// With a guard, this resumes a stored run by its id, in place of a token, a source and an input.
  std::optional<std::string> stored_run;

  /// With a store: kept with the run, for whoever lists it.
  Json::Object metadata;
  /// With a store: gets the run's id once it is stored, before any host function is called.
  std::function<void(std::string_view run_id)> on_start;
};

struct Interruption {
  std::string id;
  std::string host_function_name;
  Json::Array arguments;
  Json payload;
  /// Whether the gate made it, and not the host function. Resolve it with true or false.
  bool is_approval = false;
  /// Whether an MCP server wants a sign-in. The payload has its `server` and `url`. Any resolution,
  /// or none, tries the call again.
  bool is_sign_in = false;
  /// Whether a crash has left it open if the call took effect. Only `approvals.resolve`, with the
  /// payload's `approvalId`, settles that.
  bool is_unknown_outcome = false;
  /// Of the call in a durable run's source, from 1. It is 0 if that is not known.
  std::uint32_t line = 0;
};

struct Completed {
  /// Absent if the program returned `undefined`.
  std::optional<Json> value;
};

struct Interrupted {
  std::string continuation;
  std::vector<Interruption> interruptions;
};

struct Failed {
  Error error;
  /// What a host function threw, if that is what the program did not catch.
  std::exception_ptr cause;
};

struct RunResult {
  std::variant<Completed, Interrupted, Failed> outcome;
  /// Names the run, across resumes. Empty if it was refused before it began.
  std::string id;
  std::uint32_t calls = 0;
};

struct GuardOptions {
  /// A mantlet.yaml, which names the policy. By default, the one in the current folder, if any.
  std::optional<std::string> config_path;
  std::optional<std::string> state_directory;
};

struct RunnerOptions {
  /// At least 32 bytes. Without it, a run cannot be suspended.
  std::optional<std::string> continuation_secret;
  std::chrono::milliseconds continuation_max_age = std::chrono::hours(1);
  std::string continuation_audience = "run";
  /// The path of mantlet-worker. By default it is found relative to this library.
  std::string worker_program;
  /// With it, every call passes the gate, and a run that waits is stored.
  std::optional<GuardOptions> guard;

  /// The path of an SQLite file, or a postgresql:// URL. With it, runs are durable: another process
  /// can take one over after a crash, and repeats no finished call. PostgreSQL needs the guard's
  /// `secretKey`, or the variable MANTLET_SECRET_KEY.
  std::optional<std::string> store;
  /// How long a process may stall before it loses its runs. By default, as the guard says, or 15 s.
  std::optional<std::chrono::seconds> lease;
  /// With a store and no guard: `tools` of mantlet.yaml, such as {"shop.list": {idempotent: true}}.
  std::optional<Json> tools;
};

/// Runs one program at a time, on the calling thread. Use one runner for each thread, and keep it:
/// the first run starts a helper process, which later runs share.
class MANTLET_API Runner {
 public:
  /// Throws std::invalid_argument for a bad option or file, and std::runtime_error if a guard's
  /// store cannot be opened.
  explicit Runner(const RunnerOptions& options = {});
  Runner(Runner&&) noexcept;
  Runner& operator=(Runner&&) noexcept;
  ~Runner();

  /// Blocks until the program ends or is suspended. Throws std::invalid_argument for a bad name or
  /// limit, or a missing secret. Every other failure is an outcome.
  [[nodiscard]] RunResult run(const RunInput& input);

  /// Carries on each stored run that is abandoned, or whose inbox items have been decided, with
  /// the functions and listeners of `input`. A run keeps its own limits and context.
  [[nodiscard]] std::vector<RunResult> recover(RunInput input);

  /// Works on the store: `approvals.list`, `.get`, `.approve`, `.deny` and `.resolve`, and
  /// `runs.list`, `.get`, `.timeline` and `.cancel`. Throws Error if it is refused.
  Json operate(std::string_view operation, const Json::Object& input = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mantlet
