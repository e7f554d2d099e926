#include "cli/run_report.h"

#include <iostream>

#include "api/blocking_run.h"
#include "api/guard.h"
#include "api/host.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/error_report.h"
#include "cli/stop_signal.h"
#include "run/errors.h"
#include "run/view.h"

namespace mantlet::cli {
namespace {

constexpr std::size_t kMaxShownBytes = 2000;

Json::Object view_of(const RunResult& result) {
  if (const auto* failed = std::get_if<Failed>(&result.outcome)) {
    return run::to_view(run::Failed{failed->error});
  }
  if (const auto* completed = std::get_if<Completed>(&result.outcome)) {
    Json::Object view{{"status", "completed"}};
    if (completed->value) view.emplace_back("value", *completed->value);
    return view;
  }
  Json::Array interruptions;
  for (const Interruption& each : std::get<Interrupted>(result.outcome).interruptions) {
    interruptions.emplace_back(Json::Object{{"id", each.id},
                                            {"kind", each.is_approval ? "approval" : "host"},
                                            {"hostFunctionName", each.host_function_name},
                                            {"arguments", each.arguments},
                                            {"payload", each.payload}});
  }
  return {{"status", "interrupted"}, {"interruptions", std::move(interruptions)}};
}

void report_waiting(const std::string& id, const Interrupted& outcome,
                    const Invocation& invocation) {
  tell("The run " + id + " is waiting.");
  for (const Interruption& each : outcome.interruptions) {
    if (!each.is_approval) continue;
    const std::string arguments = Json(each.arguments).dump();
    const bool is_long = arguments.size() > kMaxShownBytes;
    tell("");
    tell("  " + each.host_function_name + ' ' + base::to_bounded_utf8(arguments, kMaxShownBytes) +
         (is_long ? "... (see mantlet approvals show)" : ""));
    tell("  " + each.payload.at("message").as_string());
    const Json& roles = each.payload.at("approvers");
    if (!roles.as_array().empty())
      tell("  It is for one of the roles " + roles.dump() + " to decide.");
    const std::string& approval = each.payload.at("approvalId").as_string();
    tell("  " + invocation.next_command("approvals approve " + approval));
  }
  tell("");
  tell("Once that is decided: " + invocation.next_command("runs resume " + id));
}

ExitCode exit_code_of(const RunResult& result) {
  if (std::holds_alternative<Interrupted>(result.outcome)) return ExitCode::Waiting;
  const auto* failed = std::get_if<Failed>(&result.outcome);
  if (failed == nullptr) return ExitCode::Done;
  const std::string& code = failed->error.code;
  const bool was_denied = code == run::kPolicyDeniedCode || code == run::kOutputDeniedCode;
  return was_denied ? ExitCode::Denied : ExitCode::Failed;
}

RunResult carry_out(RunInput& input, const std::optional<api::Config>& config) {
  auto settings = std::make_shared<run::Settings>();
  if (config) {
    warn_of_unused_policy(*config);
    api::attach_guard(*settings, api::open_guard(*config));
    // A stored run knows whose it is.
    const Json context =
        input.stored_run ? config->context : api::with_default_context(config->context);
    input.context = context.as_object();
  }
  run::Engine engine(api::installed_worker(), api::memory_budget());
  return api::run_blocking(engine, api::to_request(input, settings), input);
}

}  // namespace

ExitCode run_and_report(RunInput input, const std::optional<api::Config>& config,
                        const std::string& file_name, const Invocation& invocation) {
  Json::Array console;
  input.on_console = [&](std::string_view level, std::string_view text) {
    if (invocation.wants_json()) {
      console.emplace_back(Json::Object{{"level", level}, {"text", text}});
    } else {
      std::cerr << base::escape_controls(text, "\n") + '\n';
    }
  };

  const base::Instant started = base::now();
  const StopSignal stop;
  input.stop = stop.token();
  const RunResult result = carry_out(input, config);
  stop.pass_on();
  const auto duration = std::chrono::ceil<base::Milliseconds>(base::now() - started);

  if (invocation.wants_json()) {
    Json::Object run{{"id", input.stored_run.value_or(result.id)}};
    run.append_range(view_of(result));
    run.emplace_back("console", std::move(console));
    run.emplace_back("usage",
                     Json::Object{{"durationMs", duration.count()}, {"calls", result.calls}});
    print_json(run);
  } else if (const auto* failed = std::get_if<Failed>(&result.outcome)) {
    std::cerr << error_report(failed->error, file_name, input.source);
  } else if (const auto* interrupted = std::get_if<Interrupted>(&result.outcome)) {
    report_waiting(result.id, *interrupted, invocation);
  } else if (const auto& value = std::get<Completed>(result.outcome).value) {
    print_json(*value, 2);
  }
  return exit_code_of(result);
}

}  // namespace mantlet::cli
