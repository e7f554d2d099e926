#include <CLI/CLI.hpp>
#include <iostream>
#include <stdexcept>

#include "base/spelling.h"
#include "base/text.h"
#include "cli/commands.h"

namespace mantlet::cli {
namespace {

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App* run = app.add_subcommand("run", "Run a JavaScript or TypeScript program in the jail");
  run->add_option("FILE", options.file, "The body of an async function, or - for standard input")
      ->type_name("")
      ->required();
  run->add_option("--input", options.input_file, "A JSON file, for the program's global `input`")
      ->type_name("FILE");
  run->add_option("--timeout", options.timeout, "Such as 500ms or 10s (default 30s)")
      ->type_name("TIME");
  run->add_option("--memory", options.memory, "Such as 32MiB (default 64MiB)")->type_name("SIZE");
  run->add_option("--limit", options.limits, "Any other limit, such as maxResultBytes=8MiB")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  run->add_flag("--module", options.is_module, "Run FILE as an ES module, which has no result");
  return run;
}

// Names the first word that was not understood, and the nearest that would have been.
void refuse_leftovers(CLI::App& app) {
  const std::vector<std::string> leftovers = app.remaining(true);
  if (leftovers.empty()) return;
  const std::string& word = leftovers.front();
  const bool has_command = !app.get_subcommands().empty();
  if (has_command && !word.starts_with('-')) {
    throw std::invalid_argument("Unexpected argument \"" + word + "\".");
  }

  std::vector<std::string> known;
  for (const CLI::App* scope : app.get_subcommands([](CLI::App*) { return true; })) {
    if (!has_command) known.push_back(scope->get_name());
    if (!scope->parsed()) continue;
    for (const CLI::Option* option : scope->get_options()) {
      known.push_back(option->get_name());
    }
  }
  for (const CLI::Option* option : app.get_options()) {
    known.push_back(option->get_name());
  }
  const std::vector<std::string_view> candidates(known.begin(), known.end());
  throw std::invalid_argument("There is no \"" + word + "\". Did you mean " +
                              std::string(base::nearest_word(word, candidates)) + "?");
}

ExitCode dispatch(int count, char** arguments) {
  CLI::App app("Mantlet runs the code that models write, safely.", "mantlet");
  app.allow_extras()->fallthrough()->require_subcommand(0, 1);
  app.set_version_flag("--version", "mantlet " MANTLET_VERSION);
  bool as_json = false;
  app.add_flag("--json", as_json, "Print the result as one line of JSON");

  RunOptions run_options;
  CLI::App* run = add_run(app, run_options);
  CLI::App* doctor = app.add_subcommand("doctor", "Say what this host can enforce");
  for (CLI::App* command : {run, doctor}) {
    command->add_flag("--json", as_json, "Print the result as one line of JSON");
  }

  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::Done : ExitCode::BadUsage;
  }
  refuse_leftovers(app);
  const Format format = as_json ? Format::Json : Format::Text;
  if (run->parsed()) return run_command(run_options, format);
  if (doctor->parsed()) return doctor_command(format);
  std::cerr << app.help();
  return ExitCode::BadUsage;
}

ExitCode complain(const char* message, ExitCode code) {
  std::cerr << "mantlet: " << base::escape_controls(message) << '\n';
  return code;
}

ExitCode execute(int count, char** arguments) {
  try {
    const ExitCode code = dispatch(count, arguments);
    return std::cout.flush() ? code : complain("Cannot write the result.", ExitCode::Failed);
  } catch (const std::invalid_argument& mistake) {
    return complain(mistake.what(), ExitCode::BadUsage);
  } catch (const std::exception& failure) {
    return complain(failure.what(), ExitCode::Failed);
  }
}

}  // namespace
}  // namespace mantlet::cli

int main(int count, char** arguments) {
  return static_cast<int>(mantlet::cli::execute(count, arguments));
}
