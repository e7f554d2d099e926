#include "run/limits.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/spelling.h"

namespace mantlet::run {
namespace {

struct NamedLimit {
  std::string_view name;
  std::uint32_t Limits::* member;
};

constexpr std::string_view kInFlight = "maxInFlightBridgeRequests";

constexpr auto kLimits = std::to_array<NamedLimit>({
    {"timeoutMs", &Limits::timeout_ms},
    {"memoryLimitBytes", &Limits::memory_limit_bytes},
    {"maxStackSizeBytes", &Limits::max_stack_size_bytes},
    {"maxSourceBytes", &Limits::max_source_bytes},
    {"maxResultBytes", &Limits::max_result_bytes},
    {"maxConsoleOutputBytes", &Limits::max_console_output_bytes},
    {"maxHostFunctionArgumentsBytes", &Limits::max_host_function_arguments_bytes},
    {"maxHostFunctionOutputBytes", &Limits::max_host_function_output_bytes},
    {"maxBridgeRequests", &Limits::max_bridge_requests},
    {"maxContinuationBytes", &Limits::max_continuation_bytes},
});

[[noreturn]] void refuse_unknown(std::string_view name) {
  std::vector<std::string_view> names{kInFlight};
  for (const NamedLimit& limit : kLimits) {
    names.push_back(limit.name);
  }
  throw std::invalid_argument("limits." + std::string(name) + " is not a limit. Did you mean " +
                              std::string(base::nearest_word(name, names)) + "?");
}

std::uint32_t checked_limit(std::string_view name, double value) {
  return positive_integer("limits." + std::string(name), value);
}

}  // namespace

std::uint32_t positive_integer(std::string_view name, double value) {
  if (!(value >= 1) || value != std::trunc(value)) {
    throw std::invalid_argument(std::string(name) + " must be a positive integer.");
  }
  if (value > std::numeric_limits<std::int32_t>::max()) {
    throw std::invalid_argument(std::string(name) +
                                " must be a positive integer of at most 2147483647.");
  }
  return static_cast<std::uint32_t>(value);
}

void set_limit(Limits& limits, std::string_view name, double value) {
  if (name == kInFlight) {
    limits.max_in_flight_bridge_requests = checked_limit(name, value);
    return;
  }
  const auto* limit = std::ranges::find(kLimits, name, &NamedLimit::name);
  if (limit == kLimits.end()) refuse_unknown(name);
  limits.*(limit->member) = checked_limit(name, value);
}

Json to_json(const Limits& limits) {
  Json::Object object;
  for (const NamedLimit& limit : kLimits) {
    object.emplace_back(limit.name, limits.*(limit.member));
  }
  if (const auto in_flight = limits.max_in_flight_bridge_requests)
    object.emplace_back(kInFlight, *in_flight);
  return object;
}

void check_limits(const Limits& limits) {
  for (const NamedLimit& limit : kLimits) {
    checked_limit(limit.name, limits.*(limit.member));
  }
  checked_limit(kInFlight, limits.max_in_flight_bridge_requests.value_or(1));
}

}  // namespace mantlet::run
