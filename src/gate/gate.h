// The path of one tool call:
//
//   authorize: policy → approval → controls → labels → audit
//   the tool, which takes nothing but a Permit
//   conclude:  output filter → breakers → audit

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "output/filter.h"
#include "policy/decision.h"
#include "store/store.h"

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
  Permit(Json action, policy::Decision decision)
      : action_(std::move(action)), decision_(std::move(decision)) {}

  Json action_;
  policy::Decision decision_;
};

struct Proposal {
  Json action;
  std::optional<schema::Schema> input_schema;
  // A signed grant that the caller presents.
  std::optional<std::string> grant;
};

struct Ruling {
  policy::Decision decision;
  // Present if the call goes ahead.
  std::optional<Permit> permit;
  // Set if it waits in the inbox. Once that is approved, the same call goes ahead, once.
  std::string approval_id;
  // What the audit log was told.
  Json::Array events;
};

struct Outcome {
  bool succeeded = true;
  double duration_ms = 0;
  std::string error_code;
  // Further members for the audit entry, such as `exitCode`. Never output or arguments.
  Json::Object facts;
  // What the tool returned, if it is to be filtered.
  std::optional<output::Content> result;
  output::Recipient recipient = output::Recipient::Outside;
};

struct Delivery {
  // Present if the result must not be handed on.
  std::optional<output::Summary> refusal;
  // Present if this is to be handed on in place of the result.
  std::optional<std::string> replacement;
  Json::Array events;
};

// Safe to share between threads. Its functions block on the store, whose failure is a denial and
// never an exception.
class Gate {
 public:
  Ruling authorize(Proposal proposal) const;
  Delivery conclude(const Permit& permit, const Outcome& outcome) const;

  store::Store& store() const;
};

}  // namespace mantlet::gate
