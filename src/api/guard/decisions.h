// The gate and the output filter, for clients that call their tools themselves.

#pragma once

#include <memory>
#include <set>
#include <string>

#include "api/access/caller.h"
#include "api/config/config.h"
#include "gate/gate.h"

namespace mantlet::api {

// Throws std::invalid_argument unless a request's action can be judged and recorded.
void check_action(const Json& action);

// Makes it a call that has waited for an approval. `resolution` is as for gate::read_resolution, or
// null for whatever the inbox has made of it, an expiry included.
void come_back_with(const Json& resolution, gate::Proposal& proposal);

// Takes {success, durationMs?, errorCode?, unreadable?, at?, forGuest?, abandoned?}. The caller
// refuses the keys that its client may not give. Throws document::Invalid.
gate::Outcome read_outcome(const document::Node& node);

// Safe to share between threads. Its functions block, and throw std::invalid_argument, Error or
// store::Unavailable.
class Decisions {
 public:
  Decisions(const Config& config, std::shared_ptr<const gate::Gate> gate);

  // A dry run.
  Json evaluate(const Caller& caller, Json action) const;
  // Charges quotas, asks for or spends an approval, and is audited.
  Json commit(const Caller& caller, Json action) const;
  // Takes {success, durationMs?, errorCode?}, once, for a committed decision that allowed its call.
  void record_outcome(const Caller& caller, const std::string& id, Json body) const;

  // {value} → {value, summary}, with no `value` if the filter refuses it.
  Json filter(Json body) const;

 private:
  gate::Proposal proposal_of(const Caller& caller, Json action) const;
  bool is_configured(const Json& action, std::string_view path) const;

  std::set<std::string> configured_namespaces_;
  std::shared_ptr<const gate::Gate> gate_;
  output::Filter filter_;
};

}  // namespace mantlet::api
