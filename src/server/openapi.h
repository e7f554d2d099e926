#pragma once

#include "server/router.h"

namespace mantlet::server {

// The OpenAPI 3.1 document of the routes.
Json describe(const Router& router);

}  // namespace mantlet::server
