// Where people see approvals and decide them. Its functions throw store::Unavailable, and Error
// with a code that starts with `approval.`.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gate/approval.h"
#include "gate/journal.h"

namespace mantlet::gate {

enum class Standing {
  // Made the call. May say yes unless the rule names approvers, and no even after another's yes.
  Requester,
  // May decide what the rule gives to their roles, but never their own request.
  Approver,
  // Holds the store itself, so no rule could bind them.
  Administrator,
};

class Inbox {
 public:
  // With a `tenant`, the approvals of all others do not exist.
  explicit Inbox(const Journal& journal, std::optional<std::string> tenant = {})
      : journal_(&journal), tenant_(std::move(tenant)) {}

  // Newest first, from the one after `after_id`. An empty `run_id` selects all.
  std::vector<Approval> list(std::optional<Approval::Status> status, const std::string& after_id,
                             std::size_t limit, const std::string& run_id = {}) const;

  Approval get(const std::string& id) const;

  // The first decision stands, but see Requester. Adds what the audit log was told to `events`.
  Approval decide(const std::string& id, Verdict verdict, Standing standing,
                  Json::Array& events) const;

  // The same for an unknown outcome. `verdict` gives who and why, and `result` what happened.
  Approval resolve(const std::string& id, Approval::Finding finding, std::optional<Json> result,
                   Verdict verdict, Standing standing, Json::Array& events) const;

  // Tells the audit log of some that have expired unanswered. Returns whether there were any.
  bool close_expired() const;

 private:
  Approval find(store::Reader& reader, const std::string& id, std::int64_t now) const;

  const Journal* journal_;
  std::optional<std::string> tenant_;
};

}  // namespace mantlet::gate
