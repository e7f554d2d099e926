#include <stdexcept>

#include "base/text_file.h"
#include "cli/commands.h"
#include "cli/run_report.h"
#include "cli/units.h"
#include "mantlet/runner.h"
#include "run/limits.h"

namespace mantlet::cli {
namespace {

Limits limits_of(const Invocation& options, Limits limits) {
  for (const std::string& setting : options.values("--limit")) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) {
      throw std::invalid_argument("--limit takes NAME=VALUE, such as maxResultBytes=8MiB.");
    }
    const std::string name = setting.substr(0, equals);
    const std::string value = setting.substr(equals + 1);
    if (name == "timeoutMs") throw std::invalid_argument("Set the time limit with --timeout.");
    run::set_limit(limits, name, parse_bytes("--limit " + name, value));
  }
  if (options.value("--timeout")) {
    const double milliseconds = parse_milliseconds("--timeout", *options.value("--timeout"));
    limits.timeout_ms = run::positive_integer("--timeout, in milliseconds,", milliseconds);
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

RunInput input_of(const Invocation& options, const Limits& configured) {
  if (*options.value("FILE") == "-" && options.value("--input") == "-") {
    throw std::invalid_argument("The program and --input cannot both come from standard input.");
  }
  if (options.value("FILE")->ends_with(".py")) {
    throw std::invalid_argument("mantlet run takes JavaScript or TypeScript, not Python.");
  }
  RunInput input{.is_module = options.has("--module"), .limits = limits_of(options, configured)};
  input.source = base::read_text_file(*options.value("FILE"), input.limits.max_source_bytes,
                                      "To allow more, pass --limit maxSourceBytes=BYTES.");
  if (options.value("--input")) input.input = read_input(*options.value("--input"), input.limits);
  return input;
}

ExitCode run_program(const Invocation& options) {
  std::optional<api::Config> config = options.load_config();
  RunInput input = input_of(options, config->limits);
  if (config->path.empty()) config.reset();
  return run_and_report(std::move(input), config, base::display_name(*options.value("FILE")),
                        options);
}

}  // namespace

Command run_command() {
  using enum Option::Kind;
  return {
      .name = "run",
      .summary = "Run a JavaScript or TypeScript program in the jail",
      .options =
          {
              {"FILE", Required, "", "The body of an async function, or - for standard input"},
              {"--input", Optional, "FILE", "A JSON file, for the program's global `input`"},
              {"--timeout", Optional, "TIME", "Such as 500ms or 10s (default 30s)"},
              {"--memory", Optional, "SIZE", "Such as 32MiB (default 64MiB)"},
              {"--limit", Repeated, "NAME=VALUE", "Any other limit, such as maxResultBytes=8MiB"},
              {"--module", Flag, "", "Run FILE as an ES module, which has no result"},
          },
      .run = run_program,
  };
}

}  // namespace mantlet::cli
