// Settles, in one transaction, whether a call that needs an approval has one.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gate/approval.h"
#include "gate/grants.h"

namespace mantlet::gate {

// Adds Dvar's approval request to a decision that requires one, or denies if none can be made.
void attach_request(const Proposal& proposal, policy::Decision& decision, std::string_view provider,
                    std::int64_t now);

// Names a call in the store. `variant` tells apart what its run and its id do not.
std::string call_key_of(const Proposal& proposal, std::string_view variant);

// It changes the decision that it is given, and adds to the events.
class Hearing {
 public:
  Hearing(store::Transaction& transaction, const Proposal& proposal, policy::Decision& decision,
          Json::Array& events, std::int64_t now);

  // Allows, denies or leaves waiting. `signer` is null if there is none.
  void conclude(const GrantSigner* signer);

  // Spends nothing. Unless the call has been denied, or an approval of its scope will cover it,
  // the inbox gets the question.
  void prepare();

  // The approval for which the call waits, if it does.
  std::optional<Approval> take_pending();

 private:
  bool needs_approval() const { return decision_.effect == policy::Effect::RequireApproval; }
  void drop_if_outdated();
  void close(Approval::Status status);
  bool has_gone_ahead() const;
  void record_verdict();
  bool turn_away();
  void accept_grant(const GrantSigner* signer);
  void accept_provider_failure();
  std::optional<Approval> find_one_of_scope() const;
  bool spend_one_of_scope();
  void ask();
  void accept(Approval& approval);
  void refuse(std::string reason_code, std::string message);
  void note(std::string_view key, Json value);
  Approval new_approval() const;
  std::string scope_key() const;
  const policy::ApprovalSettings& settings() const;

  store::Transaction& transaction_;
  const Proposal& proposal_;
  policy::Decision& decision_;
  Json::Array& events_;
  std::int64_t now_;
  std::string fingerprint_;
  std::string call_key_;
  // The latest for this exact call.
  std::optional<Approval> approval_;
};

}  // namespace mantlet::gate
