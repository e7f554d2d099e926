#pragma once

#include <memory>

#include "tools/mcp/credentials.h"
#include "tools/mcp/oauth/settings.h"

namespace mantlet::tools::oauth {

// The tokens of a stored sign-in, which any process may have made or refreshed meanwhile.
std::shared_ptr<Credentials> open_tokens(Settings settings, Home home);

}  // namespace mantlet::tools::oauth
