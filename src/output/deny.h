#pragma once

#include "output/filter.h"
#include "output/options.h"

namespace mantlet::output {

// A rule that matches the value as it is serialised, or one of its strings in any spelling. Null if
// none does. Throws std::runtime_error if a pattern gives up.
const DenyRule* find_denial(const std::vector<DenyRule>& rules, Content::Form form,
                            std::string_view data);

}  // namespace mantlet::output
