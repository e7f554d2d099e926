// The audit log: a chain of entries, each sealed together with the seal of the one before.
// docs/audit.md gives the construction.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mantlet/json.h"
#include "store/store.h"

namespace mantlet::gate {

// The last entry under a key, which names the next.
inline constexpr std::string_view kKeyRetired = "audit.key_retired";

class AuditLog {
 public:
  // The chain's keys are derived from these. New entries get the first.
  explicit AuditLog(std::string_view secret_key,
                    const std::vector<std::string>& previous_keys = {});

  // Each event is an object with a `type` and a `timestamp`. It begins with `hand_over`.
  void append(store::Transaction& transaction, const Json::Array& events) const;

  // Whether the log ends under a previous key. Throws store::Unavailable if this cannot extend it.
  bool awaits_handover(store::Reader& reader) const;
  // If so, retires that key. Returns the log's last record.
  store::AuditRecord hand_over(store::Transaction& transaction) const;

  // Whether one of the keys sealed `record`, after the one with `previous_mac`.
  bool has_sealed(const store::AuditRecord& record, std::string_view previous_mac) const;

  // Whether `mac` is well-formed, but names another format, or none of the keys.
  bool is_of_another_format(std::string_view mac) const;
  bool is_of_another_key(std::string_view mac) const;

  const std::string& key_id() const { return keys_.front().id; }

 private:
  struct Key {
    explicit Key(std::string_view secret_key);

    std::string seal(const store::AuditRecord& record, std::string_view previous_mac) const;
    // `last` becomes the new record.
    void append(store::Transaction& transaction, const Json& event, store::AuditRecord& last) const;

    std::string bytes;
    std::string id;
  };

  const Key* key_of(std::string_view mac) const;
  const Key* key_to_retire(store::Reader& reader, std::string_view last_mac) const;

  std::vector<Key> keys_;
};

// Empty if `mac` is malformed.
std::string_view key_id_of(std::string_view mac);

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

// The sequence before the first record: 0 unless the log has been pruned.
std::int64_t audit_start(store::Reader& reader);
std::int64_t audit_start(store::Store& store);

// Its `sequence` and the members of its event. If it is damaged, its `type` is "unreadable".
Json to_audit_entry(const store::AuditRecord& record);

// The entry, if it has this type. It is quick to say no.
std::optional<Json> entry_of_type(const store::AuditRecord& record, std::string_view type);

// Calls `visit` with each record whose sequence is above `after`, oldest first, until it returns
// false. The store is free meanwhile.
void scan_audit_records(store::Store& store, std::int64_t after,
                        const std::function<bool(const store::AuditRecord&)>& visit);

// Calls `visit` with each entry whose sequence is above `after`, oldest first.
void read_audit_log(store::Store& store, std::int64_t after,
                    const std::function<void(const Json&)>& visit);

// The `after` that leaves the last `count` entries.
std::int64_t start_of_audit_tail(store::Store& store, std::int64_t count);

}  // namespace mantlet::gate
