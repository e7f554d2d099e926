#pragma once

#include "guest/js/compiler.h"

namespace mantlet::guest {

// Has the engine resolve and load imports through the host's module loader.
void enable_imports(Compiler& compiler);

}  // namespace mantlet::guest
