// One call of a ledger as JSON. The readers throw std::invalid_argument.

#pragma once

#include "mantlet/json.h"
#include "mantlet/limits.h"
#include "run/ledger.h"

namespace mantlet::run {

Json write_entry(const LedgerCall& call, std::uint32_t index);
LedgerCall read_entry(const Json& entry, std::uint32_t index, const Limits& limits);

Settlement read_settlement(const Json& event);

}  // namespace mantlet::run
