// The limits that depend on earlier calls: breakers, loop detection and quotas.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "policy/decision.h"
#include "store/store.h"

namespace mantlet::gate {

class Controls {
 public:
  // `settings` must outlive it. Controls with one `key_prefix` share their state.
  Controls(const policy::RuntimeSettings& settings, std::string key_prefix,
           std::string_view store_kind);

  // The names of those that the policy turns on and that keep state.
  std::vector<std::string> stateful() const;

  // Charges a call. If a control refuses it, `decision` is overruled. Where the policy has any
  // control, the decision's details gain `runtimeSafety`.
  void admit(store::Transaction& transaction, const Json& action, policy::Decision& decision,
             std::int64_t now) const;

  // Tells the breakers how a call ended.
  void record(store::Transaction& transaction, const Json& action, bool succeeded,
              std::int64_t now) const;

 private:
  const policy::RuntimeSettings* settings_;
  std::string key_prefix_;
  std::string store_kind_;
  bool has_any_;
};

}  // namespace mantlet::gate
