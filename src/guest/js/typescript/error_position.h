#pragma once

#include <string_view>

#include "guest/js/typescript/position.h"
#include "guest/js/typescript/run_swc.h"

namespace mantlet::guest {

// Where in `source` an error of SWC's lies. May run SWC again.
Position error_position(std::string_view source, ScreenPoint point);

}  // namespace mantlet::guest
