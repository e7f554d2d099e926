#pragma once

#include <string>

#include "base/clock.h"

namespace mantlet::tools {

// Appends what a descriptor supplies to `input`. Returns false if it has not ended after
// `patience`, or after 64 MiB.
bool read_to_end(int descriptor, std::string& input, base::Milliseconds patience);

}  // namespace mantlet::tools
