#pragma once

#include <string>
#include <string_view>

#include "tools/mcp/oauth/settings.h"

namespace mantlet::tools::oauth {

// What the Bearer challenge of a WWW-Authenticate header says. What it lacks is empty.
struct Challenge {
  static Challenge parse(std::string_view header);

  std::string error;
  std::string resource_metadata;
  Scopes scopes;
};

}  // namespace mantlet::tools::oauth
