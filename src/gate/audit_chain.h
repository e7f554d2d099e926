// Follows the audit log from its first record, and takes only what belongs next.

#pragma once

#include <string>

#include "gate/audit.h"

namespace mantlet::gate {

// Records a cut: `through` is the last sequence erased, and `throughMac` that record's mac.
inline constexpr std::string_view kPruned = "audit.pruned";

class AuditChain {
 public:
  // Stands at the last cut that a sealed entry records, or else before entry 1.
  AuditChain(store::Store& store, const AuditLog& log);

  // Returns false, and stays where it is, unless `record` is the next.
  bool extend(const store::AuditRecord& record);

  const AuditHead& head() const { return head_; }

 private:
  const AuditLog& log_;
  AuditHead head_;
  // INVARIANT: only an entry under one key can name the next, so a retired key never comes back.
  // Any key may have sealed the first record, since all later seals depend on it.
  std::string due_key_id_;
};

}  // namespace mantlet::gate
