// The key that Journal::agree_on_key has settled, for as long as the audit log is empty.

#pragma once

#include "gate/journal.h"

namespace mantlet::gate {

// Throws std::invalid_argument if it is none of the journal's. It writes nothing.
void check_first_key(const Journal& journal);

}  // namespace mantlet::gate
