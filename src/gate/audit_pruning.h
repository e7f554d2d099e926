// Erases the start of the audit log. Each cut commits with a sealed entry that records it, so what
// is left verifies, and a cut that someone makes without the key does not.

#pragma once

#include <cstdint>
#include <functional>

#include "gate/audit.h"

namespace mantlet::gate {

struct AuditPruning {
  // An entry goes if it and all before it are within both bounds.
  std::int64_t written_by = 0;
  std::int64_t last_sequence = store::kForever;
  bool is_dry_run = false;
  // Called after each cut with its number of entries. Returns whether to go on.
  std::function<bool(std::int64_t)> on_cut;
};

// Throws store::Unavailable, also on reaching an entry that does not verify: to erase that would
// hide what was done to it.
void prune_audit_log(store::Store& store, const AuditLog& log, const AuditPruning& pruning);

}  // namespace mantlet::gate
