// An execution as the command line asks for it and shows it.

#pragma once

#include <string>
#include <vector>

#include "cli/client/client.h"
#include "cli/command.h"

namespace mantlet::cli {

Option out_option();
// That one, --file and --stdin.
std::vector<Option> execution_options();

// Reads a file of code, or standard input for "-".
std::string read_code(const std::string& path);

// The request for `code`, with those options and --timeout.
Json cell_of(const Invocation& invocation, std::string code);

// Posts, and gives the execution. Unless JSON is wanted, its output is printed as it comes.
Json follow_execution(Client& client, const std::string& path, const Json& body,
                      const Invocation& invocation);

// Saves its files and displays, prints the rest, and gives the exit code.
ExitCode report_execution(const Json& execution, const std::string& sandbox_id,
                          const Invocation& invocation);

}  // namespace mantlet::cli
