#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gate/audit.h"

namespace mantlet::gate {

struct AuditProblem {
  // "edited", "removed", "inserted", "reordered", "truncated", "rewritten", "wrong_key" or
  // "unknown_format".
  std::string kind;
  std::int64_t sequence = 0;
  std::string message;
};

struct AuditVerdict {
  // {ok, entries, head, problem?}
  Json to_json() const;

  // The last record before any problem.
  AuditHead head;
  // The first one.
  std::optional<AuditProblem> problem;
};

// With `exported`, the log must also still hold that head.
AuditVerdict verify_audit_log(store::Store& store, const AuditLog& log,
                              const std::optional<AuditHead>& exported = {});

}  // namespace mantlet::gate
