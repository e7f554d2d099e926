#pragma once

namespace mantlet::guest {

// Call once the context exists, and before the engine can run out of memory or stack.
void prepare_internal_errors();

}  // namespace mantlet::guest
