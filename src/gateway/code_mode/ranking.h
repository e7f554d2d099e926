#pragma once

#include <string_view>
#include <vector>

#include "gateway/code_mode/catalogue.h"

namespace mantlet::gateway::code_mode {

// The entries that share a word with `query`, best first.
std::vector<const Entry*> rank(const std::vector<Entry>& entries, std::string_view query);

}  // namespace mantlet::gateway::code_mode
