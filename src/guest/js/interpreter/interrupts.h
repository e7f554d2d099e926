// Ends a cell at SIGINT, and leaves its variables as they are.
//
// The engine's own interrupt cannot be caught, but an async function turns it into a rejection,
// which can. So the stack's limit is also taken to nothing, and no call of any function succeeds
// until the cell and its promise jobs are gone.

#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

namespace mantlet::guest {

inline constexpr std::size_t kScriptStackBytes = 4 << 20;

void install_interrupts();

// If `body` is interrupted, returns the JavaScript stack at that moment.
std::optional<std::string> run_interruptibly(const std::function<void()>& body);

// For a native function that has waited. Throws JsException if the cell is to end.
void heed_interrupt();

}  // namespace mantlet::guest
