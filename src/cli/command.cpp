#include "cli/command.h"

#include <algorithm>
#include <filesystem>
#include <format>
#include <mutex>
#include <stdexcept>

#include "api/config/policy_files.h"
#include "base/shell.h"

namespace mantlet::cli {

std::optional<std::string> Invocation::value(const std::string& name) const {
  return given.contains(name) && has(name) ? std::optional(values(name).back()) : std::nullopt;
}

Json::Array Invocation::names(const std::string& option) const {
  Json::Array all;
  for (const std::string& name : values(option)) {
    if (name.contains(',')) {
      throw std::invalid_argument(std::format(
          "{0} takes one name, with no comma. Repeat the option: {0} A {0} B.", option));
    }
    all.emplace_back(name);
  }
  return all;
}

std::vector<std::pair<std::string, std::string>> Invocation::pairs(const std::string& option,
                                                                   std::string_view form) const {
  std::vector<std::pair<std::string, std::string>> all;
  for (const std::string& pair : values(option)) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos) {
      throw std::invalid_argument(std::format("{} takes {}.", option, form));
    }
    all.emplace_back(pair.substr(0, equals), pair.substr(equals + 1));
  }
  return all;
}

api::Config Invocation::load_config() const {
  if (!value("--config")) warn_of_unread_config();
  return api::load_config(value("--config"), value("--state-dir"));
}

std::string Invocation::next_command(const std::string& words) const {
  std::string line = "mantlet " + words;
  for (const std::string option : {"--config", "--state-dir"}) {
    if (const auto path = value(option)) line += ' ' + option + '=' + base::quote_for_shell(*path);
  }
  return line;
}

const Command* Command::find(std::string_view subcommand) const {
  const auto found = std::ranges::find(subcommands, subcommand, &Command::name);
  return found == subcommands.end() ? nullptr : &*found;
}

void print_result(const Invocation& invocation, const Json& json, std::string_view line) {
  if (invocation.wants_json()) return print_json(json);
  print_line(line);
}

void warn_of_unread_config() {
  // A command may load its configuration more than once.
  static std::once_flag warned;
  std::error_code unknown;
  if (!std::filesystem::exists("mantlet.yml", unknown) ||
      std::filesystem::exists(api::kConfigName, unknown))
    return;
  std::call_once(warned, warn,
                 "mantlet.yml is not read. Rename it to mantlet.yaml, or name it with --config.");
}

void warn_of_unused_policy(const api::Config& config) {
  if (config.path.empty() || config.policy_path) return;
  const auto unused = api::find_policy_file(config.directory);
  if (!unused) return;
  warn(config.path + " has no `policy`, so " + *unused + " does not apply to its calls.");
}

}  // namespace mantlet::cli
