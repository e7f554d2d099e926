// The one record behind every way of saying yes, and behind settling an unknown outcome.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gate/proposal.h"
#include "policy/decision.h"
#include "store/store.h"

namespace mantlet::gate {

struct Approval {
  // Expired is what time makes of the first two, whether or not that has been stored yet.
  enum class Status { Pending, Approved, Denied, Spent, Cancelled, Expired };
  static constexpr std::array<std::string_view, 6> kStatusNames{"pending", "approved",  "denied",
                                                                "spent",   "cancelled", "expired"};

  enum class Kind { Approval, UnknownOutcome };

  // What a person says of a call whose outcome is unknown.
  enum class Finding { Happened, Retry, Fail };
  static constexpr std::array<std::string_view, 3> kFindingNames{"happened", "retry", "fail"};

  static Approval from_record(const store::ApprovalRecord& record, std::int64_t now);
  // The same, but a damaged one gives what is known of it. That is only for showing.
  static Approval as_listed(const store::ApprovalRecord& record, std::int64_t now);
  // Once it is closed, the record's `expires_at` is when that happened, for retention to count
  // from.
  store::ApprovalRecord to_record() const;

  // What people are shown. docs/approvals.md describes it.
  Json to_json() const;

  // Empty if the call has none.
  std::string tenant() const;

  bool is_open() const { return status == Status::Pending || status == Status::Approved; }
  void decide(const Verdict& answer, std::int64_t now);
  void spend();

  std::string id;
  std::string call_key;
  std::string scope_key;
  std::string run_id;
  Status status = Status::Pending;
  std::int64_t created_at = 0;
  std::int64_t expires_at = 0;

  // The call, who made it, and why it waits.
  std::string fingerprint;
  Json subject;
  std::string rule_id;
  std::vector<std::string> approvers;
  std::int64_t uses = 0;
  std::int64_t max_uses = 1;

  Verdict verdict;
  std::int64_t decided_at = 0;
  // Whether the call that asked has had its answer. Others of its scope may use it before.
  bool was_delivered = false;

  Kind kind = Kind::Approval;
  // Of an unknown outcome that has been settled. The result is not shown, since no filter has seen
  // it yet.
  std::optional<Finding> finding;
  std::optional<Json> result;
};

std::string_view name_of(Approval::Status status);
std::string_view name_of(Approval::Kind kind);
std::string_view name_of(Approval::Finding finding);

// What an approver is shown of a call.
Json subject_of(const Json& action, const policy::Decision& decision);

// It may be damaged.
void cancel_approval(store::Transaction& transaction, store::ApprovalRecord record,
                     std::int64_t now);

// So that nobody is asked about a run that will never go on. An unknown outcome stays, since its
// call may have had an effect all the same.
void cancel_approvals(store::Transaction& transaction, const std::string& run_id, std::int64_t now);

}  // namespace mantlet::gate
