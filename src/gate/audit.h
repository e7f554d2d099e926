// The audit log: a chain of entries, each sealed together with the seal of the one before.
// docs/audit.md gives the construction.

#pragma once

#include <cstdint>
#include <functional>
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

  // The `mac` of a record that follows the one with `previous_mac`.
  std::string seal(std::int64_t sequence, std::string_view entry,
                   std::string_view previous_mac) const;

  // Whether `mac` is well-formed, but names another format or another key than this log's.
  bool is_of_another_format(std::string_view mac) const;
  bool is_of_another_key(std::string_view mac) const;

 private:
  std::string key_;
  // How each mac begins.
  std::string label_;
};

// The log's last record. Kept elsewhere, it shows later that nothing up to it was cut off.
struct AuditHead {
  // Reads `text()`, or the text of `to_json()`. Throws std::invalid_argument.
  static AuditHead parse(std::string_view text);

  std::string text() const;
  Json to_json() const;

  // 0 for an empty log, whose `mac` is empty.
  std::int64_t sequence = 0;
  std::string mac;
};

AuditHead audit_head(store::Store& store);

// Calls `visit` with each record whose sequence is above `after`, oldest first, until it returns
// false. The store is free meanwhile.
void scan_audit_records(store::Store& store, std::int64_t after,
                        const std::function<bool(const store::AuditRecord&)>& visit);

// Calls `visit` with each entry whose sequence is above `after`, oldest first. An entry is its
// `sequence` and the members of its event.
void read_audit_log(store::Store& store, std::int64_t after,
                    const std::function<void(const Json&)>& visit);

// The `after` that leaves the last `count` entries.
std::int64_t start_of_audit_tail(store::Store& store, std::int64_t count);

}  // namespace mantlet::gate
