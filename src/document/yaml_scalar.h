// The core schema of YAML 1.2, which yaml-cpp leaves to its caller.

#pragma once

#include <string>
#include <string_view>

#include "mantlet/json.h"

namespace mantlet::document {

// `tag` is as yaml-cpp reports it: "?" for plain text, and "!" for text in quotes or a block.
// These throw std::invalid_argument.
Json resolve_scalar(std::string_view tag, const std::string& text);
void check_collection_tag(std::string_view tag, std::string_view core_name);

}  // namespace mantlet::document
