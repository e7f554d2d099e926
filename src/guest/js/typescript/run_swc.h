// One call of SWC's `transformSync`, on an instance that is replaced whenever it is spoiled.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "guest/js/typescript/strip.h"
#include "guest/js/typescript/wasm_runtime.h"

namespace mantlet::guest {

enum class SwcMode { StripOnly, Transform };

struct SwcOutput {
  std::string code;
  // From the source map. Empty in strip-only mode.
  std::string mappings;
};

// A place as SWC's errors give it. Both count from 0, a lone \r also ends a line, and columns are
// the cells of a terminal.
struct ScreenPoint {
  int line;
  int cell;
};

struct SwcError {
  std::string message;
  std::optional<ScreenPoint> at;
  // The syntax is valid, but not in this mode.
  bool unsupported = false;
};

using SwcResult = std::variant<SwcOutput, SwcError, Trap>;

// `source` must be valid UTF-8.
SwcResult run_swc(std::string_view source, Goal goal, SwcMode mode);

}  // namespace mantlet::guest
