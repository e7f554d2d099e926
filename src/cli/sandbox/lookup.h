#pragma once

#include <string>

#include "cli/client/client.h"
#include "cli/command.h"

namespace mantlet::cli {

// The id of the sandbox or snapshot that has `id_or_name`. `collection` is the path of their list.
std::string find_id(Client& client, const std::string& collection, const std::string& id_or_name);

// The one that the invocation's SANDBOX names, on its server.
struct NamedSandbox {
  explicit NamedSandbox(const Invocation& invocation);

  Client client;
  std::string id;
  std::string path;
};

// For a new sandbox: on this machine, its calls are made as the user who typed the command.
void claim_context(const Invocation& invocation, Json& terms);

}  // namespace mantlet::cli
