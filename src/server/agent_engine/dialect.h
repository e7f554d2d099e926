#pragma once

#include "server/router.h"

namespace mantlet::server::agent_engine {

// Routes are declared under this, and with their project and location.
inline constexpr std::string_view kRoot = "/v1beta1/";

// Google's API key header, its errors, and the spellings of paths and queries that its clients use.
void add_dialects(Router& router);

}  // namespace mantlet::server::agent_engine
