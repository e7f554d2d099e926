#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>

#include "gate/meters.h"

namespace mantlet::gate {

// A call, and the way to the cells that it shares with other calls.
struct ScopedCall {
  // What cannot be decided counts as met, so that an odd value escapes no limit.
  bool may_meet(const policy::Conditions& when) const;

  // Its task, or else its session, or else who is calling.
  policy::Scope history_scope() const;

  // Fails with the name in `scope` for which the action has no value.
  std::expected<Cell, std::string> cell(std::string_view kind, std::string_view id,
                                        const policy::Scope& scope) const;

  store::Transaction& transaction;
  std::string_view key_prefix;
  const Json& action;
  std::int64_t now;
};

}  // namespace mantlet::gate
