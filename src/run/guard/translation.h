// Between a run's calls and answers, and the gate's proposals and rulings.

#pragma once

#include "run/effects.h"
#include "run/guard/guard.h"

namespace mantlet::run {

// Who calls what, without the arguments.
Json to_bare_action(Json caller, std::string id, const std::string& path,
                    std::string_view transport);
Json to_bare_action(const Dispatch& call, const Json& caller, const Guard& guard);

// Throws std::invalid_argument for arguments that have no JSON form, such as a cycle, or that grow
// by more than `max_bytes` when their shared parts are written out.
Json with_arguments(Json action, const Dispatch& call, std::size_t max_bytes);

// Says which call of which run it is, and what that has waited for.
void place(gate::Proposal& proposal, const Dispatch& call, bool awaited_approval);

// Makes `call` what it was before it had to wait. Returns whether it had awaited an approval.
bool take_up(const SignInWait& wait, Dispatch& call);

answer::Interrupt to_interrupt(const gate::Ruling& ruling);

// What the program is told, and in `details` what its caller is.
Error denial_error(const std::string& function, const policy::Decision& decision);
Error withheld_error(const std::string& subject, const output::Summary& summary);

// For the exception in flight, which a tool or its source has thrown.
Answer answer_to_failure(SignInWait if_signed_out);

Answer call_tool(const ConfiguredTool& tool, const gate::Permit& permit,
                 const std::stop_token& stop);

// Its `result` points into `answer`.
gate::Outcome to_outcome(const Answer& answer);

output::Content as_content(const std::string& encoded);

}  // namespace mantlet::run
