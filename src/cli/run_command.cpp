#include <iostream>
#include <stdexcept>

#include "base/clock.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/error_report.h"
#include "cli/text_file.h"
#include "cli/units.h"
#include "mantlet/runner.h"
#include "run/limits.h"

namespace mantlet::cli {
namespace {

Limits limits_of(const RunOptions& options) {
  Limits limits;
  for (const std::string& setting : options.limits) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) {
      throw std::invalid_argument("--limit takes NAME=VALUE, such as maxResultBytes=8MiB.");
    }
    const std::string name = setting.substr(0, equals);
    const std::string value = setting.substr(equals + 1);
    if (name == "timeoutMs") throw std::invalid_argument("Set the time limit with --timeout.");
    run::set_limit(limits, name, parse_bytes("--limit " + name, value));
  }
  if (options.timeout) {
    const double milliseconds = parse_milliseconds("--timeout", *options.timeout);
    limits.timeout_ms = run::positive_integer("--timeout, in milliseconds,", milliseconds);
  }
  if (options.memory) {
    const double bytes = parse_bytes("--memory", *options.memory);
    if (bytes < 1024 && bytes > 0) {
      throw std::invalid_argument("--memory " + *options.memory +
                                  " is under 1KiB. Give a unit, as in 32MiB.");
    }
    limits.memory_limit_bytes = run::positive_integer("--memory, in bytes,", bytes);
  }
  return limits;
}

Json read_input(const std::string& path, const Limits& limits) {
  const std::string text =
      read_text_file(path, limits.max_host_function_output_bytes, "maxHostFunctionOutputBytes");
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) {
    throw std::invalid_argument(display_name(path) + " is empty, and --input takes JSON.");
  }
  try {
    return Json::parse(text);
  } catch (const std::invalid_argument& problem) {
    throw std::invalid_argument(display_name(path) + " is not JSON: " + problem.what() +
                                ". JSON allows no comments, trailing commas, NaN or code fences.");
  }
}

RunInput input_of(const RunOptions& options) {
  if (options.file == "-" && options.input_file == "-") {
    throw std::invalid_argument("The program and --input cannot both come from standard input.");
  }
  if (options.file.ends_with(".py")) {
    throw std::invalid_argument("mantlet run takes JavaScript or TypeScript, not Python.");
  }
  RunInput input{.is_module = options.is_module, .limits = limits_of(options)};
  input.source = read_text_file(options.file, input.limits.max_source_bytes, "maxSourceBytes");
  if (options.input_file) input.input = read_input(*options.input_file, input.limits);
  return input;
}

Json error_json(const Error& error) {
  Json::Object object{{"code", error.code}, {"name", error.name}, {"message", error.message}};
  if (!error.details.is_null()) object.emplace_back("details", error.details);
  if (!error.frames.empty()) object.emplace_back("stack", error.frames);
  return object;
}

Json run_json(const RunResult& result, Json::Array console, base::Milliseconds duration) {
  const auto* failed = std::get_if<Failed>(&result.outcome);
  Json::Object run{{"id", result.id}, {"status", failed != nullptr ? "failed" : "completed"}};
  if (failed != nullptr) {
    run.emplace_back("error", error_json(failed->error));
  } else if (const auto& value = std::get<Completed>(result.outcome).value) {
    run.emplace_back("value", *value);
  }
  run.emplace_back("console", std::move(console));
  run.emplace_back("usage",
                   Json::Object{{"durationMs", duration.count()}, {"calls", result.calls}});
  return run;
}

// JSON lets a string hold the C1 controls, which some terminals obey.
void print_json(const Json& json, int indent) {
  std::cout << base::escape_controls(json.dump(indent), "\n") << '\n';
}

}  // namespace

ExitCode run_command(const RunOptions& options, Format format) {
  RunInput input = input_of(options);
  Json::Array console;
  input.on_console = [&](std::string_view level, std::string_view text) {
    if (format == Format::Json) {
      console.emplace_back(Json::Object{{"level", level}, {"text", text}});
    } else {
      std::cerr << base::escape_controls(text, "\n") + '\n';
    }
  };

  const base::Instant started = base::now();
  const RunResult result = Runner().run(input);
  const auto duration = std::chrono::ceil<base::Milliseconds>(base::now() - started);

  const auto* failed = std::get_if<Failed>(&result.outcome);
  if (format == Format::Json) {
    print_json(run_json(result, std::move(console), duration), 0);
  } else if (failed != nullptr) {
    std::cerr << error_report(failed->error, display_name(options.file), input.source);
  } else if (const auto& value = std::get<Completed>(result.outcome).value) {
    print_json(*value, 2);
  }
  return failed != nullptr ? ExitCode::Failed : ExitCode::Done;
}

}  // namespace mantlet::cli
