// What a supervisor checks before anything runs, with Dvar's codes and in its order.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/rules.h"

namespace mantlet::tools {

struct Request {
  // Takes {command, args, cwd, env, timeoutMs, maxOutputBytes}. Throws document::Invalid.
  static Request read(const document::Node& node);

  std::string command;
  std::vector<std::string> args;
  // Empty for the supervisor's own directory.
  std::string cwd;
  Variables environment;
  // The caller's environment. It is passed on only under `env: {inherit: true}`.
  Variables inheritable;
  std::string input;
  // A descriptor from which more input follows, or -1.
  int input_continuation = -1;
  std::optional<base::Milliseconds> time;
  std::optional<std::size_t> output_bytes;
};

// A real path.
std::string working_folder_of(const Rules& rules, const Request& request);

// The path of the first listed executable that bears this name.
std::optional<std::string> listed_command(const Rules& rules, const std::string& name);

// The absolute path that a request's command stands for. Throws Error.
std::string path_of(const Rules& rules, const Request& request);

bool allows_variable(const Entry& entry, const std::string& name);

// Returns the entry that lets the request run, or throws Error with a code that starts `stdio.`.
const Entry& check(const Rules& rules, const Request& request, const Executable& executable);

}  // namespace mantlet::tools
