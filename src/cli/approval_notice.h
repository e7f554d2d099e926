#pragma once

#include <string>

#include "cli/command.h"

namespace mantlet::cli {

// Says on stderr what waits for a person, how to approve it, and that `mantlet RESUME_WORDS` then
// carries on.
void tell_of_approvals(const Json& interruptions, const std::string& resume_words,
                       const Invocation& invocation);

}  // namespace mantlet::cli
