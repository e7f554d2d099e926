#include "cli/help.h"

#include <format>

namespace mantlet::cli {
namespace {

std::string usage_of_argument(const Option& option) {
  if (option.kind == Option::Kind::Verbatim) return std::format(" -- {} [ARG...]", option.name);
  if (option.kind == Option::Kind::Required) return ' ' + option.name;
  return std::format(" [{}{}]", option.name, option.repeats() ? "..." : "");
}

std::string as_alternatives(const std::vector<std::string_view>& choices) {
  std::string text;
  for (const std::string_view& choice : choices) {
    if (!text.empty()) text += &choice == &choices.back() ? " or " : ", ";
    text += choice;
  }
  return text;
}

}  // namespace

std::string usage_of(const Command& command, const std::string& path) {
  std::string required;
  std::string arguments;
  for (const Option& option : command.options) {
    if (option.is_positional()) {
      arguments += usage_of_argument(option);
    } else if (option.kind == Option::Kind::Required) {
      required += std::format(" {} {}", option.name, option.value_name);
    }
  }
  if (!command.subcommands.empty()) arguments += command.run != nullptr ? " [COMMAND]" : " COMMAND";
  return std::format("Usage: {}{} [OPTIONS]{}\n", path, required, arguments);
}

std::string description_of(const Command& command) {
  return command.summary + ".\n\n" + (command.details.empty() ? "" : command.details + "\n\n");
}

std::string description_of(const Option& option) {
  std::string text = option.help;
  if (!option.choices.empty()) text += ": " + as_alternatives(option.choices);
  if (option.repeats() && !option.is_positional()) text += ". Repeatable";
  return text;
}

std::string examples_of(const Command& command) {
  std::string text = "\nExamples:\n";
  for (const std::string& example : command.examples) {
    text += "  " + example + '\n';
  }
  return text;
}

std::string_view general_help() {
  return R"(
Environment:
  MANTLET_URL         A server to use, unless --config or --state-dir is given
  MANTLET_TOKEN       Its token. For `serve`, an admin token to accept
  MANTLET_STATE_DIR   The default of --state-dir
  MANTLET_SECRET_KEY  The key of a PostgreSQL store, if mantlet.yaml has none
  SSL_CERT_FILE       Certificate authorities to trust in place of the system's

Exit codes:
  0  Done
  1  The program or the check failed
  2  Bad usage or configuration
  3  It waits for a decision, or for its server's restart
  4  The policy or the output filter refused
)";
}

}  // namespace mantlet::cli
