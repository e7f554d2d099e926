// A command that has passed its checks, and how it is run.

#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "gate/gate.h"
#include "jail/launch.h"
#include "tools/executable.h"

namespace mantlet::tools {

using Variables = std::vector<std::pair<std::string, std::string>>;

struct Command {
  Executable executable;
  // What it is told its name is, on which programs such as BusyBox decide what to do.
  std::string name;
  std::vector<std::string> args;
  Variables environment;
  // A real path.
  std::string working_folder;
  std::string input;
  // A descriptor from which more input follows, or -1.
  int input_continuation = -1;
  jail::Bounds bounds;
  // The executable and its own libraries are added to this.
  jail::Confinement confinement;
};

struct Result {
  bool succeeded() const {
    return ending.cause == jail::Ending::Cause::Exit && ending.exit_code == 0;
  }

  // "completed", "timeout", "output_limit" or "cancelled".
  const char* status() const;
  // Each is null if the command ended the other way.
  Json exit_code() const;
  Json signal_name() const;
  // {stdout, stderr}, in which whatever is not UTF-8 has been replaced.
  Json output() const;
  // {status, exitCode, signal, stdout, stderr, durationMs, message?}
  Json to_json() const;

  jail::Ending ending;
  double duration_ms = 0;
  // A sentence on how it ended.
  std::string explanation;
};

// What commands learn from the place where they are configured.
struct Surroundings {
  // Where relative paths start.
  std::string directory;
  // The state folder, the configuration and the like, which no command may read or change.
  std::vector<std::string> hidden_paths;
  // What the names of variables that no command inherits begin with, besides MANTLET_.
  std::vector<std::string> hidden_variables;
  // The path of mantlet-jailer.
  std::string jailer;
  // Null to build each jail only when it is needed.
  std::shared_ptr<jail::Spares> spares;
};

// Blocks until the command's whole process tree has ended. Throws Error if it cannot be started.
Result launch(const gate::Permit& permit, const Command& command, const Surroundings& surroundings,
              const std::stop_token& stop);

}  // namespace mantlet::tools
