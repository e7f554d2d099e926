// Commands describe themselves with these types, so that only main.cpp compiles the parser.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/config/config.h"
#include "cli/exit_code.h"
#include "cli/terminal.h"

namespace mantlet::cli {

struct Option {
  // Internal: a flag that help and completion leave out.
  // Verbatim: all the words after `--`, just as they were typed.
  enum class Kind { Flag, Internal, Optional, Required, Repeated, Verbatim };

  bool is_positional() const { return !name.starts_with('-'); }
  bool takes_value() const { return kind != Kind::Flag && kind != Kind::Internal; }
  bool repeats() const { return kind == Kind::Repeated || kind == Kind::Verbatim; }
  std::string_view long_name() const { return std::string_view(name).substr(name.find(',') + 1); }

  // "--timeout", "-n,--lines", or "FILE" for a positional argument.
  std::string name;
  Kind kind;
  // Such as "TIME". Shells complete files for "FILE", and folders for "DIR".
  std::string value_name;
  std::string help;
  // For help and completion. Whatever reads the value checks it.
  std::vector<std::string_view> choices;
};

// What was typed, by the name of each option.
struct Invocation {
  bool has(const std::string& name) const { return !given.at(name).empty(); }
  const std::vector<std::string>& values(const std::string& name) const { return given.at(name); }
  std::optional<std::string> value(const std::string& name) const;
  // These two are for a repeatable option, and throw std::invalid_argument. The first refuses a
  // list with commas, which would be one name that matches nothing. The second splits each value at
  // its first `=`, and says that the option takes `form` if there is none.
  Json::Array names(const std::string& option) const;
  std::vector<std::pair<std::string, std::string>> pairs(const std::string& option,
                                                         std::string_view form) const;

  bool wants_json() const { return has("--json"); }
  api::Config load_config() const;
  // For a person to paste: `mantlet WORDS`, with the options that lead to the same store.
  std::string next_command(const std::string& words) const;

  std::map<std::string, std::vector<std::string>> given;
};

// It runs unless one of its subcommands is named.
struct Command {
  const Command* find(std::string_view subcommand) const;

  std::string name;
  // One line, which the parent's help lists.
  std::string summary;
  // The rest of what its own help says.
  std::string details;
  // Lines for a shell.
  std::vector<std::string> examples;
  std::vector<Option> options;
  ExitCode (*run)(const Invocation&) = nullptr;
  std::vector<Command> subcommands;
  // Under which the parent's help lists it.
  std::string heading = "Commands";
};

// Prints `json` for --json, and otherwise `line`.
void print_result(const Invocation& invocation, const Json& json, std::string_view line);

// Of a mantlet.yml, where there is no mantlet.yaml.
void warn_of_unread_config();

// Of one that lies beside a configuration which names none.
void warn_of_unused_policy(const api::Config& config);

}  // namespace mantlet::cli
