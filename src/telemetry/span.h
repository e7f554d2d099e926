#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "mantlet/json.h"
#include "telemetry/trace_context.h"

namespace mantlet::telemetry {

struct Span {
  // OTLP's numbers.
  enum class Kind { Internal = 1, Server = 2 };

  TraceContext context;
  // Empty for the root of a trace.
  std::string parent_id;
  std::string name;
  Kind kind = Kind::Internal;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  // Each is a string of UTF-8 or an integer.
  Json::Object attributes;
  bool has_failed = false;
};

// Since 1970.
inline std::int64_t wall_time_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace mantlet::telemetry
