#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "gate/audit.h"

namespace mantlet::gate {

struct AuditProblem {
  // "edited", "removed", "inserted", "reordered", "truncated", "rewritten", "pruned",
  // "wrong_key", "retired_key" or "unknown_format".
  std::string kind;
  std::int64_t sequence = 0;
  std::string message;
};

struct AuditVerdict {
  // {ok, entries, head, prunedThrough?, problem?}
  Json to_json() const;

  // The last sequence that retention has erased.
  std::int64_t pruned_through = 0;
  // The last record before any problem.
  AuditHead head;
  // The first one.
  std::optional<AuditProblem> problem;
  // For each key's id, the last of those records that it sealed.
  std::map<std::string, std::int64_t, std::less<>> last_sealed;
};

// With `exported`, the log must also still hold that head.
AuditVerdict verify_audit_log(store::Store& store, const AuditLog& log,
                              const std::optional<AuditHead>& exported = {});

}  // namespace mantlet::gate
