#pragma once

#include <cstdint>
#include <optional>

namespace mantlet {

/// What one attempt of a run may use. Each limit is from 1 to 2147483647. The sizes of values are
/// those of their encoded form.
struct Limits {
  std::uint32_t timeout_ms = 30'000;
  std::uint32_t memory_limit_bytes = 64 * 1024 * 1024;
  std::uint32_t max_stack_size_bytes = 2 * 1024 * 1024;
  std::uint32_t max_source_bytes = 256 * 1024;
  std::uint32_t max_result_bytes = 1024 * 1024;
  std::uint32_t max_console_output_bytes = 64 * 1024;
  std::uint32_t max_host_function_arguments_bytes = 1024 * 1024;
  std::uint32_t max_host_function_output_bytes = 4 * 1024 * 1024;
  std::uint32_t max_bridge_requests = 256;
  /// When set, one call more fails the run. Otherwise calls beyond 32 wait for their turn.
  std::optional<std::uint32_t> max_in_flight_bridge_requests;
  std::uint32_t max_continuation_bytes = 32 * 1024 * 1024;
};

}  // namespace mantlet
