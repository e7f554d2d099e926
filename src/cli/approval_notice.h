#pragma once

#include <string>

#include "cli/command.h"
#include "gateway/call.h"

namespace mantlet::cli {

// Says on stderr what waits for a person, how to decide it, and that `mantlet RESUME_WORDS` then
// carries on.
void tell_of_approvals(const Json& interruptions, const std::string& resume_words,
                       const Invocation& invocation);

Option approval_wait_option();
// Reads that option. `invocation` must outlive what it returns.
gateway::InboxTerms inbox_terms(const Invocation& invocation);

}  // namespace mantlet::cli
