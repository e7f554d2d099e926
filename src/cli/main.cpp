#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <ranges>
#include <span>
#include <stdexcept>

#include "base/spelling.h"
#include "base/text.h"
#include "cli/commands.h"
#include "telemetry/log.h"

namespace mantlet::cli {
namespace {

using Kind = Option::Kind;

Command root_command() {
  return {
      .name = "mantlet",
      .summary = "Mantlet runs the code that models write, safely.",
      .subcommands = {run_command(), runs_command(), approvals_command(), sandbox_command(),
                      exec_command(), policy_command(), filter_command(), mcp_command(),
                      serve_command(), connect_command(), tokens_command(), audit_command(),
                      store_command(), doctor_command()},
  };
}

// Every command has these, so that they may stand before or after it.
std::vector<Option> global_options() {
  return {
      {"--json", Kind::Flag, "", "Print the result as JSON"},
      {"--config", Kind::Optional, "FILE",
       "The configuration (default ./mantlet.yaml, but not for `mcp`)"},
      {"--state-dir", Kind::Optional, "DIR", "Where runs, approvals and the audit log are kept"},
  };
}

void add_option(CLI::App& app, const Option& option) {
  if (option.kind == Kind::Flag) {
    app.add_flag(option.name)->description(option.help)->disable_flag_override();
    return;
  }
  CLI::Option* added = app.add_option(option.name)->description(option.help);
  added->type_name(option.value_name)->required(option.kind == Kind::Required);
  if (option.kind != Kind::Repeated && option.kind != Kind::Verbatim) return;
  added->take_all();
  if (added->get_positional()) added->expected(0, -1)->allow_extra_args();
}

void describe(CLI::App& app, const Command& command) {
  for (const auto& options : {command.options, global_options()}) {
    for (const Option& option : options) {
      add_option(app, option);
    }
  }
  app.require_subcommand(0, 1);
  for (const Command& subcommand : command.subcommands) {
    describe(*app.add_subcommand(subcommand.name, subcommand.summary), subcommand);
  }
}

// Names the first word that was not understood, and the nearest that would have been.
void refuse_leftovers(const CLI::App& app, const Command& command) {
  std::vector<std::string> leftovers = app.remaining();
  std::erase(leftovers, "--");
  if (leftovers.empty()) return;
  const std::string& word = leftovers.front();
  if (command.subcommands.empty() && !word.starts_with('-')) {
    throw std::invalid_argument("Unexpected argument \"" + word + "\".");
  }

  auto known =
      std::ranges::to<std::vector>(command.subcommands | std::views::transform(&Command::name));
  for (const CLI::Option* option : app.get_options()) {
    known.push_back(option->get_name());
  }
  const std::vector<std::string_view> candidates(known.begin(), known.end());
  throw std::invalid_argument("There is no \"" + word + "\". Did you mean " +
                              std::string(base::nearest_word(word, candidates)) + "?");
}

ExitCode carry_out(const CLI::App& app, const Command& command, Invocation invocation) {
  for (const Option& option : command.options) {
    if (option.kind != Kind::Verbatim || app.count(option.name) == 0) continue;
    throw std::invalid_argument("Put -- before " + option.name +
                                ", so that its options stay its own.");
  }
  refuse_leftovers(app, command);
  for (const CLI::Option* option : app.get_options()) {
    invocation.given[option->get_name()].append_range(option->results());
  }
  for (const Command& subcommand : command.subcommands) {
    const CLI::App& scope = *app.get_subcommand(subcommand.name);
    if (scope.parsed()) return carry_out(scope, subcommand, std::move(invocation));
  }
  if (command.run != nullptr) return command.run(invocation);
  std::cerr << app.help();
  return ExitCode::BadUsage;
}

// The parser reads meaning into words such as `[a,b]`, so another program's never reach it. Returns
// how many words are left for it.
int take_verbatim(const Command& root, std::span<char*> words, Invocation& invocation) {
  const auto separator = std::ranges::find(words, std::string_view("--"));
  const std::span ours(words.begin(), separator);
  for (const Command& command : root.subcommands) {
    const auto option = std::ranges::find(command.options, Kind::Verbatim, &Option::kind);
    if (option == command.options.end() || !std::ranges::contains(ours, command.name)) continue;
    if (separator != words.end()) invocation.given[option->name].assign(separator + 1, words.end());
    return static_cast<int>(ours.size());
  }
  return static_cast<int>(words.size());
}

ExitCode dispatch(int count, char** arguments) {
  const Command root = root_command();
  CLI::App app(root.summary, root.name);
  app.allow_extras();
  app.set_version_flag("--version", "mantlet " MANTLET_VERSION);
  describe(app, root);
  Invocation invocation;
  try {
    app.parse(take_verbatim(root, {arguments, arguments + count}, invocation), arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::Done : ExitCode::BadUsage;
  }
  return carry_out(app, root, std::move(invocation));
}

ExitCode complain(const char* message, ExitCode code) {
  if (telemetry::log_format() == telemetry::LogFormat::Json) {
    telemetry::log(telemetry::Level::Error, message);
  } else {
    std::cerr << "mantlet: " << base::escape_controls(message) << '\n';
  }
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
