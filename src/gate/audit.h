// The audit log: a chain of entries, each sealed together with the seal of the one before.

#pragma once

#include <string>
#include <string_view>

#include "mantlet/json.h"
#include "store/store.h"

namespace mantlet::gate {

class AuditLog {
 public:
  // The chain's key is derived from `secret_key`.
  explicit AuditLog(std::string_view secret_key);

  // Each event is an object with a `type` and a `timestamp`.
  void append(store::Transaction& transaction, const Json::Array& events) const;

 private:
  std::string key_;
};

// Calls `visit` with each entry whose sequence is above `after`, oldest first.
void read_audit_log(store::Store& store, std::int64_t after,
                    const std::function<void(const Json&)>& visit);

}  // namespace mantlet::gate
