// The built-in kinds of secret. docs/output.md lists them.

#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace mantlet::output {

struct Finding {
  std::size_t begin;
  std::size_t end;
  std::string_view rule_id;
};

inline constexpr std::string_view kAssignmentRule = "api-key";

// Puts them in order. Where two overlap, the one that starts first takes in the other.
std::vector<Finding> merge_overlaps(std::vector<Finding> findings);

// In order, and not overlapping. The cost is linear in the text.
std::vector<Finding> find_secrets(std::string_view text);

// Whether a string is a secret because of the key that it is stored under.
bool is_secret_member(std::string_view key, std::string_view value);

}  // namespace mantlet::output
