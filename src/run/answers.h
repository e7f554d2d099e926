#pragma once

#include "mantlet/limits.h"
#include "run/effects.h"
#include "run/ledger.h"

namespace mantlet::run {

// Writes into `call` what its host function's answer means for the program. Throws Error if the
// answer ends the run.
void apply_answer(LedgerCall& call, Answer answer, const Limits& limits);

// Whether the function threw an error that the program must not be able to catch.
bool is_fatal_refusal(const LedgerCall& call, const Answer& answer);

}  // namespace mantlet::run
