// The page on loopback that a browser comes back to after a sign-in.

#pragma once

#include <stop_token>
#include <string>

#include "tools/mcp/oauth/sign_in.h"

namespace mantlet::cli {

// Serves on `listener` until the invitation is answered there or elsewhere, replaced or too old, or
// until asked to stop. Throws Error if it was answered there and the sign-in failed.
void await_browser(const tools::oauth::SignIn& sign_in, const tools::oauth::Invitation& invitation,
                   const base::Descriptor& listener, const std::stop_token& stop);

// The same for an address that a person has copied from the browser. See SignIn::finish.
bool finish_with_address(const tools::oauth::SignIn& sign_in, const std::string& address);

}  // namespace mantlet::cli
