#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gate/scoped_call.h"

namespace mantlet::gate {

// Why a control refuses a call.
struct Breach {
  std::string control;
  // The rule's id, without `runtime.`
  std::string rule;
  std::string reason_code;
  std::string message;
  std::optional<double> current;
  std::optional<double> limit;
  std::optional<std::int64_t> reset_at;
  std::string circuit_state;
};

// Charges the call to each control in turn, until one refuses it. Nothing is refunded.
std::optional<Breach> first_breach(const policy::RuntimeSettings& settings, const ScopedCall& call);

}  // namespace mantlet::gate
