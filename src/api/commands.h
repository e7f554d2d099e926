// Supervised commands, for every front end.

#pragma once

#include <string>

#include "api/config.h"
#include "tools/supervisor.h"

namespace mantlet::api {

// The mantlet-jailer that was installed with the program or library that holds this code.
std::string installed_jailer();

tools::Surroundings surroundings_of(const Config& config, std::string jailer = installed_jailer());

}  // namespace mantlet::api
