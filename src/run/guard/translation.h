// Between a run's calls and answers, and the gate's proposals and rulings.

#pragma once

#include "run/effects.h"
#include "run/guard/guard.h"

namespace mantlet::run {

// Throws std::invalid_argument for arguments that have no JSON form, such as a cycle.
gate::Proposal to_proposal(const Dispatch& call, bool awaited_approval, const Json& caller,
                           const Guard& guard);

answer::Interrupt to_interrupt(const gate::Ruling& ruling);

// What the program is told, and in `details` what its caller is.
Error denial_error(const std::string& function, const policy::Decision& decision);
Error withheld_error(const std::string& subject, const output::Summary& summary);

// Its `result` points into `answer`.
gate::Outcome to_outcome(const Answer& answer);

output::Content as_content(const std::string& encoded);

}  // namespace mantlet::run
