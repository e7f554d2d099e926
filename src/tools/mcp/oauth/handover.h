// A run that needs a sign-in may end its process long before the person follows the link. So a
// `mantlet` in the background waits for the browser.

#pragma once

#include <memory>

#include "tools/mcp/oauth/sign_in.h"

namespace mantlet::tools::oauth {

inline constexpr const char* kHandoverOption = "--handed-over";

// Starts that process, and returns once it has the listener. Throws Error.
void hand_over(const SignIn& sign_in, const base::Descriptor& listener);

struct Handover {
  std::unique_ptr<SignIn> sign_in;
  base::Descriptor listener;
};

// The other end. It returns in a process that has left its parent, and holds none of its files.
Handover take_over();

}  // namespace mantlet::tools::oauth
