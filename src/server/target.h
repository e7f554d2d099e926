// The parts of a request's target. These throw std::invalid_argument.

#pragma once

#include <string>
#include <string_view>

#include "server/request.h"

namespace mantlet::server {

std::string_view path_of(std::string_view target);
Parameters query_of(std::string_view target);

// The result is UTF-8 with no NUL.
std::string percent_decoded(std::string_view text);

}  // namespace mantlet::server
