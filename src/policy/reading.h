// The parts of a policy file. Each of these throws document::Invalid.

#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "document/document.h"
#include "policy/rule.h"
#include "policy/settings.h"

namespace mantlet::policy {

// The bounds count characters.
const std::string& read_text(const document::Node& node, std::size_t shortest, std::size_t longest);

// Texts that are neither empty nor repeated.
std::vector<std::string> read_names(const document::Node& list, std::size_t most = SIZE_MAX);

// The items of a list, each with an `id` of its own.
std::vector<document::Node> read_identified(const document::Node& list,
                                            std::size_t most = SIZE_MAX);

Effect read_effect(const document::Node& node);

// The `when` and `constraints` of `owner`, together.
Conditions read_conditions(const document::Node& owner);

Rule read_rule(const document::Node& node);
RuntimeSettings read_runtime(const document::Node& node, Mode mode);
IntegritySettings read_integrity(const document::Node& node, Mode mode);

}  // namespace mantlet::policy
