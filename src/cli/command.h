// Commands describe themselves with these types, so that only main.cpp compiles the parser.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/config.h"
#include "cli/exit_code.h"

namespace mantlet::cli {

struct Option {
  // Verbatim: all the words after `--`, just as they were typed.
  enum class Kind { Flag, Optional, Required, Repeated, Verbatim };

  // "--timeout", or "FILE" for a positional argument.
  std::string name;
  Kind kind;
  // Such as "TIME".
  std::string value_name;
  std::string help;
};

// What was typed, by the name of each option.
struct Invocation {
  bool has(const std::string& name) const { return !given.at(name).empty(); }
  const std::vector<std::string>& values(const std::string& name) const { return given.at(name); }
  std::optional<std::string> value(const std::string& name) const;

  bool wants_json() const { return has("--json"); }
  api::Config load_config() const;
  // For a person to paste: `mantlet WORDS`, with the options that lead to the same store.
  std::string next_command(const std::string& words) const;

  std::map<std::string, std::vector<std::string>> given;
};

// It runs unless one of its subcommands is named.
struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  ExitCode (*run)(const Invocation&) = nullptr;
  std::vector<Command> subcommands;
};

// These write a line to stdout, with the control characters that could drive a terminal escaped.
void print_line(std::string_view text);
void print_json(const Json& json, int indent = 0);

// The first row is the heading.
void print_table(const std::vector<std::vector<std::string>>& rows);

// These write a line to stderr, escaped in the same way.
void tell(std::string_view text);
void warn(const std::string& text);

void warn_of_unused_policy(const api::Config& config);

}  // namespace mantlet::cli
