// Which server a command is for.

#pragma once

#include <optional>

#include "cli/client/client.h"
#include "cli/command.h"

namespace mantlet::cli {

// That of MANTLET_URL, unless --config or --state-dir names something on this machine.
std::optional<Client> named_server(const Invocation& invocation);

// That one, or else the state folder's own.
Client any_server(const Invocation& invocation);

// MANTLET_TOKEN, if it is set.
std::optional<std::string> token_in_environment();

}  // namespace mantlet::cli
