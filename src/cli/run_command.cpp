#include <stdexcept>

#include "base/text_file.h"
#include "cli/client/destination.h"
#include "cli/commands.h"
#include "cli/run_report.h"
#include "cli/sandbox/execution.h"
#include "cli/sandbox/one_off.h"
#include "cli/units.h"
#include "mantlet/runner.h"
#include "run/limits.h"

namespace mantlet::cli {
namespace {

constexpr std::string_view kLimitForm = "NAME=VALUE, such as maxResultBytes=8MiB";

Limits limits_of(const Invocation& options, Limits limits) {
  for (const auto& [name, value] : options.pairs("--limit", kLimitForm)) {
    if (name == "timeoutMs") throw std::invalid_argument("Set the time limit with --timeout.");
    run::set_limit(limits, name, parse_bytes("--limit " + name, value));
  }
  if (options.value("--timeout")) {
    limits.timeout_ms = parse_whole_milliseconds("--timeout", *options.value("--timeout"));
  }
  if (options.value("--memory")) {
    const double bytes = parse_bytes("--memory", *options.value("--memory"));
    if (bytes < 1024 && bytes > 0) {
      throw std::invalid_argument("--memory " + *options.value("--memory") +
                                  " is under 1KiB. Give a unit, as in 32MiB.");
    }
    limits.memory_limit_bytes = run::positive_integer("--memory, in bytes,", bytes);
  }
  return limits;
}

Json read_input(const std::string& path, const Limits& limits) {
  const std::string text =
      base::read_text_file(path, limits.max_host_function_output_bytes,
                           "To allow more, pass --limit maxHostFunctionOutputBytes=BYTES.");
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) {
    throw std::invalid_argument(base::display_name(path) + " is empty, and --input takes JSON.");
  }
  try {
    return Json::parse(text);
  } catch (const std::invalid_argument& problem) {
    throw std::invalid_argument(base::display_name(path) + " is not JSON: " + problem.what() +
                                ". JSON allows no comments, trailing commas, NaN or code fences.");
  }
}

void refuse(const Invocation& options, const std::vector<std::string>& names, const char* why) {
  for (const std::string& name : names) {
    if (options.has(name)) throw std::invalid_argument(name + ' ' + why);
  }
}

RunInput input_of(const Invocation& options, const Limits& configured) {
  RunInput input{.is_module = options.has("--module"), .limits = limits_of(options, configured)};
  input.source = base::read_text_file(*options.value("FILE"), input.limits.max_source_bytes,
                                      "To allow more, pass --limit maxSourceBytes=BYTES.");
  if (options.value("--input")) input.input = read_input(*options.value("--input"), input.limits);
  return input;
}

// Only the limits that were typed, so that the server's own stand for the rest.
Json request_of(const Invocation& options) {
  refuse(options, {"--module"}, "is not offered by a server. Unset MANTLET_URL to run it here.");
  RunInput input = input_of(options, {});
  const Json all = run::to_json(input.limits);
  Json typed = Json::Object{};
  if (options.has("--timeout")) typed.set("timeoutMs", all.at("timeoutMs"));
  if (options.has("--memory")) typed.set("memoryLimitBytes", all.at("memoryLimitBytes"));
  for (const auto& [name, value] : options.pairs("--limit", kLimitForm)) {
    typed.set(name, all.at(name));
  }
  Json request = Json::Object{{"source", std::move(input.source)}, {"limits", std::move(typed)}};
  if (input.input) request.set("input", std::move(*input.input));
  return request;
}

ExitCode run_python(const Invocation& options) {
  refuse(options, {"--module", "--limit"}, "is for JavaScript and TypeScript, not Python.");
  const auto path = options.value("--input");
  return run_in_one_off_sandbox(options,
                                path ? std::optional(read_input(*path, {})) : std::nullopt);
}

ExitCode run_program(const Invocation& options) {
  if (options.value("--input") == "-" &&
      (options.value("FILE") == "-" || options.value("--stdin") == "-")) {
    throw std::invalid_argument(std::string(options.has("--stdin") ? "--stdin" : "The program") +
                                " and --input cannot both come from standard input.");
  }
  const std::string file = *options.value("FILE");
  if (file.ends_with(".py") || file.ends_with(".PY")) return run_python(options);
  refuse(options, {"--file", "--stdin", "--out"}, "is for a Python FILE, which ends in .py.");
  if (auto server = named_server(options))
    return run_on_server(*server, request_of(options), base::display_name(file), options);

  std::optional<api::Config> config = options.load_config();
  RunInput input = input_of(options, config->limits);
  if (config->path.empty()) config.reset();
  return run_and_report(std::move(input), config, base::display_name(file), options);
}

}  // namespace

Command run_command() {
  using enum Option::Kind;
  Command command{
      .name = "run",
      .summary = "Run a JavaScript, TypeScript or Python program in the jail",
      .details =
          "JavaScript or TypeScript is the body of an async function: what it returns is printed "
          "as JSON, and its console goes to stderr. It has no files or network, only the tools of "
          "mantlet.yaml. A .py file runs in a new sandbox.\n\nIf a call needs an approval, this "
          "exits with 3. Decide it with `mantlet approvals`, and carry on with `mantlet runs "
          "resume`.",
      .examples = {"echo 'return 6 * 7' | mantlet run -",
                   "mantlet run sum.ts --input numbers.json --timeout 10s",
                   "mantlet run report.py --file sales.csv --out results"},
      .options =
          {
              {"FILE", Required, "FILE", "The program, or - for standard input"},
              {"--input", Optional, "FILE", "A JSON file, for the program's global `input`"},
              {"--timeout", Optional, "TIME",
               "The time limit, such as 500ms or 10s (default 30s, or 5m for Python)"},
              {"--memory", Optional, "SIZE",
               "The memory limit, such as 32MiB (default 64MiB, or 1.5GiB for Python)"},
              {"--limit", Repeated, "NAME=VALUE", "Any other limit, such as maxResultBytes=8MiB"},
              {"--module", Flag, "", "Run FILE as an ES module, which has no result"},
          },
      .run = run_program,
  };
  for (Option option : execution_options()) {
    option.help += " (Python only)";
    command.options.push_back(std::move(option));
  }
  return command;
}

}  // namespace mantlet::cli
