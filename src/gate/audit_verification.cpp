// Only the seals decide whether a log is intact. What a record says of itself is not trusted, and
// serves only to name what was probably done to it.

#include "gate/audit_verification.h"

#include <charconv>
#include <format>
#include <limits>

#include "base/crypto.h"

namespace mantlet::gate {
namespace {

using store::AuditRecord;

std::int64_t claimed_sequence(const AuditRecord& record) {
  constexpr std::string_view kOpening = "{\"sequence\":";
  std::int64_t sequence = record.sequence;
  if (record.entry.starts_with(kOpening)) {
    const std::string_view rest = std::string_view(record.entry).substr(kOpening.size());
    std::from_chars(rest.begin(), rest.end(), sequence);
  }
  return sequence;
}

bool is_claimed_later(store::Store& store, const AuditRecord& record, std::int64_t sequence) {
  bool found = false;
  scan_audit_records(store, record.sequence, [&](const AuditRecord& later) {
    found = claimed_sequence(later) == sequence;
    return !found;
  });
  return found;
}

std::string entries_are(std::int64_t first, std::int64_t last) {
  return first == last ? std::format("Entry {} is", first)
                       : std::format("Entries {} to {} are", first, last);
}

// `record` stands where entry `due` should.
AuditProblem diagnose(store::Store& store, const AuditLog& log, const AuditRecord& record,
                      std::int64_t due) {
  const std::int64_t claimed = record.sequence < due ? record.sequence : claimed_sequence(record);
  const bool is_displaced = is_claimed_later(store, record, due);
  if (claimed > due && is_displaced) {
    return {"reordered", due,
            std::format("Entries were reordered: {} stands in the place of {}.", claimed, due)};
  }
  if (claimed > due) return {"removed", due, entries_are(due, claimed - 1) + " missing."};
  if (claimed < due || is_displaced) {
    return {"inserted", record.sequence, std::format("Entry {} was inserted.", record.sequence)};
  }
  if (log.is_of_another_format(record.mac)) {
    return {"unknown_format", due,
            std::format("Entry {} is in a format that this Mantlet does not know.", due)};
  }
  if (log.is_of_another_key(record.mac)) {
    return {"wrong_key", due, std::format("Entry {} was not sealed with this key.", due)};
  }
  return {"edited", due, std::format("Entry {} was edited or forged.", due)};
}

AuditProblem rewritten(std::int64_t sequence) {
  return {"rewritten", sequence,
          std::format("Entry {} is not the exported head. The log was cut before it and has grown "
                      "again, or the head is another log's.",
                      sequence)};
}

AuditProblem truncated(std::int64_t last, std::int64_t exported) {
  return {"truncated", last + 1,
          entries_are(last + 1, exported) + " missing: the log ends before the exported head."};
}

}  // namespace

Json AuditVerdict::to_json() const {
  Json json = Json::Object{{"ok", !problem}, {"entries", head.sequence}, {"head", head.to_json()}};
  if (problem) {
    json.set("problem", Json::Object{{"kind", problem->kind},
                                     {"sequence", problem->sequence},
                                     {"message", problem->message}});
  }
  return json;
}

AuditVerdict verify_audit_log(store::Store& store, const AuditLog& log,
                              const std::optional<AuditHead>& exported) {
  AuditVerdict verdict;
  const auto follow = [&](const AuditRecord& record) {
    const std::int64_t due = verdict.head.sequence + 1;
    const std::string seal = log.seal(due, record.entry, verdict.head.mac);
    if (record.sequence != due || !base::equal_secrets(record.mac, seal)) {
      verdict.problem = diagnose(store, log, record, due);
    } else if (exported && exported->sequence == due && exported->mac != seal) {
      verdict.problem = rewritten(due);
    } else {
      verdict.head = {due, seal};
    }
    return !verdict.problem;
  };
  scan_audit_records(store, std::numeric_limits<std::int64_t>::min(), follow);
  if (!verdict.problem && exported && exported->sequence > verdict.head.sequence) {
    verdict.problem = truncated(verdict.head.sequence, exported->sequence);
  }
  return verdict;
}

}  // namespace mantlet::gate
