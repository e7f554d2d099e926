#pragma once

#include <cstddef>
#include <functional>

namespace mantlet::guest {

// Calls `body` on a new stack of this size, whatever limit the process inherited, and then exits.
[[noreturn]] void finish_on_new_stack(std::size_t bytes, const std::function<void()>& body);

}  // namespace mantlet::guest
