// What the scripts in completions/ ask at each Tab. It reads nothing but the tree of commands.

#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace mantlet::cli {

// As the first argument, it makes the others a question.
inline constexpr std::string_view kCompletionRequest = "__complete";

// `words` follow the program's name, and the last is the one being typed. The answer's first line
// is "files", "folders" or "words". The last of those is followed by a line for each word that
// could stand there, with any description after a tab. The shell picks those that match.
std::string complete(const Command& root, std::span<const std::string> words);

}  // namespace mantlet::cli
