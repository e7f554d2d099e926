#pragma once

#include <string>

#include "cli/command.h"

namespace mantlet::cli {

// What to say of a word that `command` does not take, with what may have been meant.
std::string explain_unknown_word(const std::string& word, const Command& command,
                                 const Command& root);

}  // namespace mantlet::cli
