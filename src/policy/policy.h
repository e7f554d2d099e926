#pragma once

#include <string>

#include "document/document.h"
#include "policy/settings.h"

namespace mantlet::policy {

// Immutable, and safe to share between threads.
class Policy {
 public:
  // Throws document::Invalid.
  explicit Policy(const document::Node& root);

  // As it was written, with no default filled in.
  const Json& json() const;
  const std::string& hash() const;
  const std::string& version() const;
  Mode mode() const;
  const RuntimeSettings& runtime() const;

  // Whether any condition can see an action's labels.
  bool reads_labels() const;
};

}  // namespace mantlet::policy
