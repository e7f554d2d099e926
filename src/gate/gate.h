// The path of one tool call:
//
//   authorize: policy → approval → controls → labels → audit
//   the tool, which takes nothing but a Permit
//   conclude:  output filter → breakers → audit

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "gate/catalog.h"
#include "gate/controls.h"
#include "gate/grants.h"
#include "gate/inbox.h"
#include "gate/journal.h"
#include "gate/proposal.h"
#include "output/filter.h"
#include "policy/decision.h"

namespace mantlet::gate {

// Marks the places where a tool runs with no gate, so that they can be searched for.
struct Unguarded {
  const char* reason;
};

// Proof that the gate let this very action through.
class Permit {
 public:
  Permit(Unguarded /*why*/, Json action) : action_(std::move(action)) {}
  Permit(Permit&&) = default;
  Permit& operator=(Permit&&) = default;

  const Json& action() const { return action_; }
  const policy::Decision& decision() const { return decision_; }

 private:
  friend class Gate;
  Permit(Json action, policy::Decision decision, std::string run_id)
      : action_(std::move(action)), decision_(std::move(decision)), run_id_(std::move(run_id)) {}

  Json action_;
  policy::Decision decision_;
  std::string run_id_;
};

struct Ruling {
  policy::Decision decision;
  // Present if the call goes ahead.
  std::optional<Permit> permit;
  // Set if it waits in the inbox. Once that is approved, the same call goes ahead, once.
  std::string approval_id;
  std::int64_t approval_expires_at = 0;
  // What the audit log was told.
  Json::Array events;
};

struct Outcome {
  // The tool has neither succeeded nor failed, so the breakers learn nothing.
  enum class Unfinished { No, Interrupted, Abandoned };

  bool succeeded = true;
  double duration_ms = 0;
  std::string error_code;
  // Further members for the audit entry, such as `exitCode`. Never output or arguments.
  Json::Object facts;
  // What the tool returned, if it is to be filtered.
  std::optional<output::Content> result;
  output::Recipient recipient = output::Recipient::Outside;
  // Why the result could not be given to the filter, if it could not.
  std::string unreadable;
  Unfinished unfinished = Unfinished::No;
  // It is audited, but the breakers do not go by it.
  bool is_hearsay = false;
  std::optional<std::int64_t> controls_time;
};

struct Delivery {
  // Present if the result must not be handed on.
  std::optional<output::Summary> refusal;
  // Present if this is to be handed on in place of the result.
  std::optional<std::string> replacement;
  Json::Array events;
};

struct Parts {
  std::shared_ptr<const policy::Policy> policy;
  std::optional<lockfile::Lockfile> lockfile;
  Catalog catalog;
  std::optional<output::Filter> filter;
  std::optional<GrantSigner> signer;
  // The name of the application's approval provider, or empty.
  std::string provider;
  // Starts the keys of quotas and breakers.
  std::string key_prefix = "dvar:v1";
  std::shared_ptr<const Journal> journal;
};

// Safe to share between threads. Its functions block on the store, whose failure is a denial and
// never an exception.
class Gate {
 public:
  explicit Gate(Parts parts);

  // The same gate on another store.
  std::shared_ptr<const Gate> with_journal(std::shared_ptr<const Journal> journal) const;

  Ruling authorize(Proposal proposal) const;
  Delivery conclude(const Permit& permit, const Outcome& outcome) const;
  // The same in two parts. The first may be slow and touches no store, and the second can be
  // repeated.
  Delivery assess(const Permit& permit, const Outcome& outcome) const;
  void settle(const Permit& permit, const Outcome& outcome, const Delivery& delivery) const;

  // A dry run: nothing is charged, spent or recorded, except that a grant is used up.
  Ruling evaluate(Proposal proposal) const;
  bool evaluation_blocks(const Proposal& proposal) const;
  // policy::explain of a dry run, with the `action` as the rules saw it.
  Json explain(Proposal proposal) const;

  // A dry run, but a call that needs an approval is put in the inbox. For frameworks that ask
  // their user first and call the tool afterwards.
  Ruling announce(Proposal proposal) const;

  // For callers that take the steps one by one: the controls for a call that `evaluate` allowed,
  // and the outcome of one that they made without its permit.
  Ruling charge(Proposal proposal, const Json& evaluated) const;
  Json::Array record(Proposal proposal, const Outcome& outcome) const;

  // The permit of a call that was let through earlier, and made by a client in the meantime. What
  // has happened is not judged again. `decision_id` may be empty.
  Permit recall(Proposal proposal, std::string decision_id) const;

  // For a call that was let through, and whose end a crash has hidden. `doubt` puts it in the
  // inbox. `take_finding` spends the answer, or gives the question while that has none. Both throw
  // store::Unavailable.
  bool is_idempotent(const Proposal& proposal) const;
  Approval doubt(Proposal proposal, Json::Array& events) const;
  Approval take_finding(const std::string& approval_id) const;

  // For a call that was refused before it could be put to the policy. Returns the events.
  Json::Array record_refusal(const Json& action, const std::string& run_id,
                             std::string_view rule_id, std::string_view reason_code) const;

  // Filters a run's own result. `context` says whose it is.
  Delivery release(const Json& context, const std::string& run_id,
                   const output::Content& result) const;

  // For a result that is reshaped before `conclude` sees it: filters it in its first shape.
  Delivery preview(const Permit& permit, const output::Content& result) const;

  // Filters what belongs to no call, such as a tool's description. Nothing is recorded, and
  // `maxBytes` does not apply.
  Delivery inspect(const output::Content& content) const;
  bool has_redaction_rules() const { return parts_.filter && parts_.filter->has_own_rules(); }

  // Whether some call of this tool could go ahead. `proposal` needs no arguments.
  bool may_allow(Proposal proposal) const;

  // An error's message or a console line, as it may be shown.
  std::string screen(std::string_view text) const;
  // See output::Filter.
  std::optional<std::string> replacement_at(std::span<const std::string> path,
                                            std::optional<std::string_view> string) const;

  const policy::Policy& policy() const { return *parts_.policy; }
  const std::optional<lockfile::Lockfile>& lockfile() const { return parts_.lockfile; }
  const Controls& controls() const { return controls_; }
  const Journal& journal() const { return *parts_.journal; }
  store::Store& store() const { return journal().store(); }
  Inbox inbox() const { return Inbox(journal()); }

 private:
  using Step = std::function<void(store::Transaction&, Ruling&)>;
  enum class Logged { Always, IfItWaits };

  policy::Evidence evidence_for(const Proposal& proposal) const;
  Ruling decide(Proposal& proposal) const;
  void commit(const Proposal& proposal, Ruling& ruling, const Step& step,
              Logged logged = Logged::Always) const;
  void hear(store::Transaction& transaction, const Proposal& proposal, Ruling& ruling) const;
  void admit(store::Transaction& transaction, const Proposal& proposal, Ruling& ruling) const;
  void do_without_store(const Proposal& proposal, policy::Decision& decision,
                        const char* why) const;

  // In delivery.cpp.
  void write_down(const Json::Array& events,
                  const std::function<void(store::Transaction&)>& also) const;
  Delivery filter(const output::Content& result, output::Recipient recipient, Json& event) const;
  Delivery filter_apart(const output::Content& result, output::Recipient recipient,
                        Json event) const;
  Delivery do_without_filter(const std::string& why, Json& event) const;
  Delivery assess(const Json& action, const std::string& run_id, const std::string& decision_id,
                  const Outcome& outcome) const;
  void settle(const Json& action, const Outcome& outcome, const Delivery& delivery) const;

  Parts parts_;
  Controls controls_;
};

}  // namespace mantlet::gate
