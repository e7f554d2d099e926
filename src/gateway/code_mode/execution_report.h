#pragma once

#include <string>

#include "gate/gate.h"

namespace mantlet::gateway::code_mode {

// The result of `tools/call` for an execution that has ended: its text, filtered and capped, and
// then its figures. `context` says whose it is.
Json report_execution(const gate::Gate& gate, const Json& context, const std::string& sandbox_id,
                      const Json& execution);

}  // namespace mantlet::gateway::code_mode
