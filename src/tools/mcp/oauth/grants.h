// What Mantlet asks of an authorisation server. These throw Error.

#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "tools/mcp/oauth/discovery.h"
#include "tools/mcp/oauth/record.h"

namespace mantlet::tools::oauth {

// The configured client, or else a new one.
Registration enrol(const Settings& settings, const Authority& authority,
                   const std::string& redirect_uri, const Scopes& scopes,
                   const std::stop_token& stop);

// These cannot be cancelled: the server would have spent what was sent, and its answer be lost.
Grant redeem(const Settings& settings, const Invitation& invitation, const std::string& code);
// Nothing if the server has refused the refresh token for good.
std::optional<Grant> refresh(const Settings& settings, const Grant& grant);

}  // namespace mantlet::tools::oauth
