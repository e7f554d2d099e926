#pragma once

#include "guest/js/engine/handle.h"

namespace mantlet::guest {

// The object that the prelude and the library know as `native`. Their native.d.ts describe it.
Value make_natives();

}  // namespace mantlet::guest
