#include "tools/command.h"

#include <array>
#include <cstdint>

#include "base/text.h"
#include "mantlet/error.h"
#include "tools/roots.h"

namespace mantlet::tools {
namespace {

using EndingCause = jail::Ending::Cause;

// By number, from 1.
constexpr std::array kSignalNames{
    "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
    "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
    "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "IO",   "PWR",  "SYS"};

jail::Order order_for(const Command& command) {
  jail::Order order{.confinement = command.confinement,
                    .executable = command.executable.real_path,
                    .identity = command.executable.identity,
                    .arguments = {command.name},
                    .working_folder = command.working_folder};
  order.arguments.append_range(command.args);
  for (const auto& [name, value] : command.environment) {
    order.environment.push_back(name + '=' += value);
  }
  allow_program(order.confinement, command.executable.real_path);
  const std::string& interpreter = command.executable.interpreter;
  if (!interpreter.empty()) allow_program(order.confinement, interpreter);
  return order;
}

std::string explain(const Result& result, const jail::Bounds& bounds) {
  const jail::Ending& ending = result.ending;
  if (ending.cause == EndingCause::Stop) return "The command was cancelled.";
  if (ending.cause == EndingCause::Exit) {
    return ending.signal ? "The command was killed by " + result.signal_name().as_string() + "."
                         : "The command exited with code " + result.exit_code().dump() + ".";
  }
  if (ending.cause == EndingCause::Timeout) {
    return "The command was ended at its time limit of " + std::to_string(bounds.time.count()) +
           " ms.";
  }
  const bool is_stdout = ending.standard_output.size() == bounds.stdout_bytes;
  return "The command wrote more than its limit of " +
         std::to_string(is_stdout ? bounds.stdout_bytes : bounds.stderr_bytes) + " bytes to " +
         (is_stdout ? "stdout." : "stderr.");
}

std::string as_text(const std::string& bytes) {
  return base::is_utf8(bytes) ? bytes : base::to_bounded_utf8(bytes, SIZE_MAX);
}

}  // namespace

const char* Result::status() const {
  constexpr std::array kNames{"completed", "timeout", "output_limit", "cancelled"};
  return kNames.at(static_cast<std::size_t>(ending.cause));
}

Json Result::exit_code() const {
  return ending.exit_code ? Json(*ending.exit_code) : Json();
}

Json Result::signal_name() const {
  if (!ending.signal) return {};
  const auto number = static_cast<std::size_t>(*ending.signal);
  return "SIG" +
         (number <= kSignalNames.size() ? kSignalNames.at(number - 1) : std::to_string(number));
}

Json Result::output() const {
  Json::Object output;
  output.emplace_back("stdout", as_text(ending.standard_output));
  output.emplace_back("stderr", as_text(ending.standard_error));
  return output;
}

Json Result::to_json() const {
  Json json =
      Json::Object{{"status", status()}, {"exitCode", exit_code()}, {"signal", signal_name()}};
  json.set("stdout", as_text(ending.standard_output));
  json.set("stderr", as_text(ending.standard_error));
  json.set("durationMs", duration_ms);
  if (ending.cause != EndingCause::Exit) json.set("message", explanation);
  return json;
}

Result launch(const gate::Permit& /*permit*/, const Command& command,
              const Surroundings& surroundings, const std::stop_token& stop) {
  const base::Instant started = base::now();
  Result result{.ending = {.cause = EndingCause::Stop}};
  try {
    if (!stop.stop_requested()) {
      result.ending = jail::launch(surroundings.jailer, order_for(command),
                                   {command.input, command.input_continuation}, command.bounds,
                                   stop, surroundings.spares.get());
    }
  } catch (const jail::ExecutableSwapped&) {
    throw Error(command.executable.real_path + " has changed since it was checked.",
                "stdio.executable_changed");
  } catch (const std::runtime_error& failure) {
    throw Error(std::string("The command could not be run: ") + failure.what(),
                "stdio.launch_failed");
  }
  result.duration_ms = std::chrono::duration<double, std::milli>(base::now() - started).count();
  result.explanation = explain(result, command.bounds);
  return result;
}

}  // namespace mantlet::tools
