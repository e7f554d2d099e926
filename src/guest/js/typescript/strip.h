// Turns TypeScript into JavaScript with SWC, which is linked in as WebAssembly translated to C.
//
// These functions share one SWC instance, so call them from one thread. They use up to 4 MiB of
// stack, and make no system calls except to manage anonymous memory. SWC may map 32 MiB plus 256
// bytes for each byte of source. Its time is not bounded: that is left to the run's deadline.

#pragma once

#include <expected>
#include <optional>
#include <string>
#include <string_view>

#include "guest/js/typescript/position.h"
#include "guest/js/typescript/source_map.h"

namespace mantlet::guest {

struct SyntaxFault {
  std::string message;
  // Absent when the source as a whole is at fault, such as one that is nested too deeply.
  std::optional<Position> at;
};

struct Stripped {
  std::string code;
  SourceMap map;
};

enum class Goal { Script, Module };

// Optional. Instantiates SWC and runs it once, so that forked children inherit the instance.
void prepare_stripper();

// Blanks out types, which keeps every position. A source that needs generated code (an enum, a
// namespace, a parameter property) is printed anew, and comes with a map.
std::expected<Stripped, SyntaxFault> strip_types(std::string_view source, Goal goal);

}  // namespace mantlet::guest
