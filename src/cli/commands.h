#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/exit_code.h"

namespace mantlet::cli {

struct RunOptions {
  std::string file;
  std::optional<std::string> input_file;
  std::optional<std::string> timeout;
  std::optional<std::string> memory;
  // Each is NAME=VALUE.
  std::vector<std::string> limits;
  bool is_module = false;
};

enum class Format { Text, Json };

ExitCode run_command(const RunOptions& options, Format format);
ExitCode doctor_command(Format format);

}  // namespace mantlet::cli
