#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "telemetry/trace_context.h"

namespace mantlet::telemetry {

// What is told of one HTTP request. INVARIANT: nothing of its target, headers or body is here,
// since a client can put a token in any of them, except for ids that the server has found.
struct RequestRecord {
  // These two come from fixed sets. `route` is a pattern, or empty if none fits.
  std::string_view method;
  std::string_view route;
  // Such as a health check, which comes all day and says little.
  bool is_probe = false;
  int status = 0;
  std::string error_code;
  std::string token_id;
  std::string tenant;
  // `runId`, `sandboxId` or `approvalId`, and its value. Both may be empty.
  std::string_view subject_name;
  std::string subject_id;

  base::Instant started;
  std::int64_t started_ns = 0;
  // From `traceparent`.
  std::optional<TraceContext> caller;
  // Of its own span, if traces are on.
  std::optional<TraceContext> own;
};

}  // namespace mantlet::telemetry
