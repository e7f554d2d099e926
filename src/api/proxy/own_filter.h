// The `outputGuard` of the proxy itself. Unlike the gate's filter, it holds in every mode.

#pragma once

#include <optional>

#include "mcp/message.h"
#include "output/filter.h"

namespace mantlet::api::proxy {

class OwnFilter {
 public:
  // Throws document::Invalid.
  explicit OwnFilter(const document::Node& policy);

  bool has_redaction_rules() const { return filter_.has_own_rules(); }

  // These redact in place, and return the grounds if it must be withheld.

  // Only content, as a tool's result is, is held to `maxBytes`.
  std::optional<output::Summary> apply(mcp::Message& message, bool is_content) const;
  std::optional<output::Summary> apply(std::string& text, output::Content::Form form) const;

 private:
  output::Filter filter_;
  // Its rules for fields and paths alone. Dvar's see the whole message, so a path starts `result.`.
  std::optional<output::Filter> places_;
};

}  // namespace mantlet::api::proxy
