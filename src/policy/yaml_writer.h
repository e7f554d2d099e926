#pragma once

#include <string>
#include <string_view>

#include "mantlet/json.h"

namespace mantlet::policy {

// One line of YAML that reads back as this text and no other, and shows what is invisible in it.
// `text` is UTF-8.
std::string to_yaml_string(std::string_view text);

// Lays a policy out as a person would: in blocks, down to each condition on a line of its own.
std::string to_yaml(const Json& policy);

}  // namespace mantlet::policy
