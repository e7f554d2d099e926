#pragma once

#include "mantlet/json.h"
#include "run/ledger.h"

namespace mantlet::run {

// Brings the ledger of a run's last save up to the entries of its later steps. Those end with a
// `recovered` entry. A call that had begun and has no answer is left pending, with a doubt.
//
// Returns the console's lines among them. Throws std::invalid_argument.
Json::Array recover(Ledger& ledger, const Json::Array& entries);

}  // namespace mantlet::run
