// Only the seals decide whether a log is intact. What a record says of itself is not trusted, and
// serves only to name what was probably done to it.

#include "gate/audit_verification.h"

#include <charconv>
#include <format>
#include <limits>

#include "gate/audit_chain.h"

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

// `record` stands where the entry after `last` should.
AuditProblem diagnose(store::Store& store, const AuditLog& log, const AuditRecord& record,
                      const AuditHead& last) {
  const std::int64_t due = last.sequence + 1;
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
  if (log.has_sealed(record, last.mac)) {
    return {"retired_key", due,
            std::format("Entry {} was sealed with a key that the log did not have then.", due)};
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

AuditProblem pruned(std::int64_t exported) {
  return {"pruned", exported,
          std::format("Entry {}, the exported head, has been pruned, so it proves nothing. Export "
                      "the head more often than `retention.audit`.",
                      exported)};
}

// Whoever holds a retired key can cut the log back to where that key was in use, and add to it.
AuditProblem not_handed_over(std::int64_t last) {
  return {"retired_key", last,
          "The log ends under a previous key. If you have only just changed the key, run `mantlet "
          "store rotate-key`. If not, the log was cut."};
}

std::optional<AuditProblem> compare(const AuditHead& reached,
                                    const std::optional<AuditHead>& exported) {
  const bool differs =
      exported && exported->sequence == reached.sequence && exported->mac != reached.mac;
  return differs ? std::optional(rewritten(reached.sequence)) : std::nullopt;
}

AuditVerdict follow_chain(store::Store& store, const AuditLog& log,
                          const std::optional<AuditHead>& exported) {
  AuditChain chain(store, log);
  AuditVerdict verdict{.pruned_through = chain.head().sequence,
                       .head = chain.head(),
                       .problem = compare(chain.head(), exported)};
  if (verdict.problem) return verdict;
  const auto follow = [&](const AuditRecord& record) {
    verdict.problem = chain.extend(record) ? compare(chain.head(), exported)
                                           : diagnose(store, log, record, chain.head());
    if (verdict.problem) return false;
    verdict.head = chain.head();
    verdict.last_sealed[std::string(key_id_of(record.mac))] = record.sequence;
    return true;
  };
  scan_audit_records(store, std::numeric_limits<std::int64_t>::min(), follow);
  return verdict;
}

std::optional<AuditProblem> check_ends(const AuditVerdict& verdict, const AuditLog& log,
                                       const std::optional<AuditHead>& exported) {
  const std::int64_t last = verdict.head.sequence;
  if (exported && exported->sequence > last) return truncated(last, exported->sequence);
  if (last > 0 && key_id_of(verdict.head.mac) != log.key_id()) return not_handed_over(last);
  if (exported && exported->sequence > 0 && exported->sequence < verdict.pruned_through) {
    return pruned(exported->sequence);
  }
  return std::nullopt;
}

}  // namespace

Json AuditVerdict::to_json() const {
  Json json = Json::Object{
      {"ok", !problem}, {"entries", head.sequence - pruned_through}, {"head", head.to_json()}};
  if (pruned_through > 0) json.set("prunedThrough", pruned_through);
  if (problem) {
    json.set("problem", Json::Object{{"kind", problem->kind},
                                     {"sequence", problem->sequence},
                                     {"message", problem->message}});
  }
  return json;
}

AuditVerdict verify_audit_log(store::Store& store, const AuditLog& log,
                              const std::optional<AuditHead>& exported) {
  while (true) {
    const std::int64_t start = audit_start(store);
    AuditVerdict verdict = follow_chain(store, log, exported);
    if (!verdict.problem) {
      verdict.problem = check_ends(verdict, log, exported);
      return verdict;
    }
    // The store is free between pages, so pruning may have overtaken the scan.
    const std::int64_t start_now = audit_start(store);
    if (start_now == start || start_now < verdict.problem->sequence) return verdict;
  }
}

}  // namespace mantlet::gate
