// The commands that print a file for an editor or a shell.

#include <array>
#include <iostream>

#include "cli/commands.h"
#include "cli/shipped_texts.h"

namespace mantlet::cli {
namespace {

constexpr std::array<std::string_view, 2> kSchemaNames{"config", "policy"};
constexpr std::array<std::string_view, 3> kShellNames{"bash", "zsh", "fish"};

std::size_t chosen(const Invocation& invocation, const std::string& argument,
                   std::span<const std::string_view> names) {
  return document::Node::of(*invocation.value(argument), argument).choice(names);
}

ExitCode print_schema(const Invocation& invocation) {
  const std::array schemas{kConfigSchema, kPolicySchema};
  std::cout << schemas.at(chosen(invocation, "FORMAT", kSchemaNames));
  return ExitCode::Done;
}

ExitCode print_completion_script(const Invocation& invocation) {
  const std::array scripts{kBashCompletion, kZshCompletion, kFishCompletion};
  std::cout << scripts.at(chosen(invocation, "SHELL", kShellNames));
  return ExitCode::Done;
}

}  // namespace

Command schema_command() {
  return {
      .name = "schema",
      .summary = "Print the JSON Schema of mantlet.yaml or of a policy",
      .details =
          "With it an editor completes, explains and checks keys as you type. Save it beside the "
          "YAML file, and start that with a line such as:\n\n# yaml-language-server: "
          "$schema=policy.schema.json",
      .examples = {"mantlet schema config > mantlet.schema.json",
                   "mantlet schema policy > policy.schema.json"},
      .options =
          {{"FORMAT", Option::Kind::Required, "", "Whose schema", {std::from_range, kSchemaNames}}},
      .run = print_schema};
}

Command completions_command() {
  return {.name = "completions",
          .summary = "Print the script that lets a shell complete these commands",
          .details =
              "An installation has the same scripts under share/, where shells look for them. If "
              "yours does not find it, add one of the lines below to the shell's start-up file.",
          .examples = {"source <(mantlet completions bash)    # ~/.bashrc",
                       "source <(mantlet completions zsh)     # ~/.zshrc, after compinit",
                       "mantlet completions fish | source     # ~/.config/fish/config.fish"},
          .options =
              {{"SHELL", Option::Kind::Required, "", "The shell", {std::from_range, kShellNames}}},
          .run = print_completion_script};
}

}  // namespace mantlet::cli
