// The filter's settings. docs/output.md describes them.

#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "document/document.h"
#include "output/filter.h"
#include "pattern/pattern.h"

namespace mantlet::output {

inline constexpr std::string_view kRedacted = "[REDACTED]";
// In the order of ContentType.
inline constexpr std::array<std::string_view, 4> kContentTypeNames{"json", "text", "binary",
                                                                   "unknown"};

template <typename Target>
struct RedactRule {
  std::string id;
  Target target;
  std::string replacement;
};

struct DenyRule {
  std::string id;
  pattern::Pattern pattern;
  std::string message;
};

struct Options {
  // Throws document::Invalid.
  Options(const document::Node& node, const std::vector<std::string>& known_secrets);

  bool allows(ContentType type) const;

  std::optional<std::size_t> max_bytes;
  bool allow_binary = false;
  std::optional<std::vector<ContentType>> allowed_types;
  bool redact_built_in_secrets = true;
  bool mark_untrusted = false;
  std::vector<RedactRule<std::string>> fields;
  std::vector<RedactRule<std::vector<std::string>>> paths;
  std::vector<RedactRule<pattern::Pattern>> patterns;
  std::vector<DenyRule> deny;
  // Each spelling of each known secret.
  std::vector<std::string> secrets;
};

// What is thrown when a rule's pattern gives up.
[[noreturn]] void throw_undecided(const std::string& rule_id);

}  // namespace mantlet::output
