// Guesses from a tool's own words what it can do. The guess is a draft for a person to review.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "lockfile/format.h"

namespace mantlet::lockfile {

// `tool` is as an MCP server lists it. The result is sorted, and never empty.
std::vector<std::string> infer_capabilities(const Json& tool);

Risk risk_of(const Json& tool, std::span<const std::string> capabilities);

}  // namespace mantlet::lockfile
