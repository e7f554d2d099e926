// Files that are also installed under share/, as the build has read them.

#pragma once

#include <string_view>

namespace mantlet::cli {

extern const std::string_view kConfigSchema;
extern const std::string_view kPolicySchema;
extern const std::string_view kBashCompletion;
extern const std::string_view kZshCompletion;
extern const std::string_view kFishCompletion;

}  // namespace mantlet::cli
