#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "document/document.h"
#include "policy/settings.h"

namespace mantlet::policy {

struct Rule {
  // What cannot be decided restricts, and never permits.
  bool applies_if(Truth truth) const {
    return truth == Truth::True || (truth == Truth::Undecidable && effect != Effect::Allow);
  }

  // Doubt is enough for a label, which is there to restrict later calls.
  static bool labels_if(Truth truth) { return truth != Truth::False; }

  // Whether this one decides when both apply.
  bool outranks(const Rule& other) const;

  document::Node node;
  std::string id;
  Effect effect = Effect::Deny;
  std::int64_t priority = 0;
  Conditions conditions;
  std::string message;
  Json::Array obligations;
  std::optional<ApprovalSettings> approval;
  std::vector<std::string> labels;
};

}  // namespace mantlet::policy
