// An inventory is what servers offer now, in the form of a lockfile. These throw document::Invalid.

#pragma once

#include <string_view>

#include "document/document.h"

namespace mantlet::lockfile {

// From a tool as an MCP server lists it, to its entry.
Json describe_tool(const document::Node& tool);

// From `{id, transport?, endpoint?, protocolVersion?, serverInfo?, advertisedCapabilities?,
// identity?, tools}`, with the tools as an MCP server lists them, to an entry with hashes,
// capabilities and risks.
Json describe_server(const document::Node& server);

// `servers` is a list of what `describe_server` gives.
Json make_inventory(const document::Node& servers, std::string_view generated_at);

Json to_lockfile(const document::Node& inventory, std::string_view generated_at);

}  // namespace mantlet::lockfile
