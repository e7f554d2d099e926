#include "cli/commands.h"

namespace mantlet::cli {
namespace {

// The parser answers it, as it does --help.
Command help_command() {
  return {.name = kHelpCommand,
          .summary = "Say what a command does, with its options and examples",
          .examples = {"mantlet help sandbox exec"},
          .options = {{"COMMAND", Option::Kind::Repeated, "", "A command, and any of its own"}}};
}

void add_commands_under(const char* heading, std::vector<Command> commands, Command& parent) {
  for (Command& command : commands) {
    command.heading = heading;
    parent.subcommands.push_back(std::move(command));
  }
}

}  // namespace

Command root_command() {
  Command root{
      .name = "mantlet",
      .summary = "Mantlet lets AI agents act safely",
      .details =
          "The code that a model writes runs in a kernel jail. Each tool call passes one gate: a "
          "policy, quotas, a person's approval, an output filter and an audit log.",
      .examples = {"mantlet doctor                         # check this host",
                   "echo 'return 6 * 7' | mantlet run -    # run a program",
                   "mantlet policy init                    # write a policy and a mantlet.yaml",
                   "mantlet help run                       # read about a command"}};
  add_commands_under(
      "Run code and tools",
      {run_command(), runs_command(), sandbox_command(), exec_command(), mcp_command()}, root);
  add_commands_under(
      "Guard", {policy_command(), approvals_command(), filter_command(), audit_command()}, root);
  add_commands_under("Serve",
                     {serve_command(), connect_command(), tokens_command(), store_command()}, root);
  add_commands_under(
      "Set up",
      {doctor_command(), config_command(), schema_command(), completions_command(), help_command()},
      root);
  return root;
}

std::vector<Option> global_options() {
  using enum Option::Kind;
  return {
      {"--json", Flag, "", "Print the result as JSON"},
      {"--config", Optional, "FILE", "The configuration (default ./mantlet.yaml)"},
      {"--state-dir", Optional, "DIR",
       "Where runs, approvals and the audit log are kept (default: in ~/.local/state/mantlet)"},
  };
}

Option help_option() {
  return {"-h,--help", Option::Kind::Flag, "", "Print this help"};
}

Option version_option() {
  return {"--version", Option::Kind::Flag, "", "Print the version"};
}

std::vector<Option> offered_options(const Command& command, const Command& root) {
  std::vector<Option> options = command.options;
  std::erase_if(options, [](const Option& option) {
    return option.is_positional() || option.kind == Option::Kind::Internal;
  });
  options.append_range(global_options());
  options.push_back(help_option());
  if (&command == &root) options.push_back(version_option());
  return options;
}

}  // namespace mantlet::cli
