#pragma once

#include <string>

#include "run/request.h"
#include "value/convert.h"

namespace mantlet::run {

// The hash of all that a resume must have in common with the run that it continues.
std::string scope_hash(const Request& request, value::KeyOrder order = value::KeyOrder::Sorted);

// A stored run is bound to its principal and its tenant, but not to the tools on offer.
std::string stored_scope_hash(const Request& request);

}  // namespace mantlet::run
