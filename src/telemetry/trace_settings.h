#pragma once

#include <optional>
#include <string>

#include "document/document.h"
#include "net/client.h"

namespace mantlet::telemetry {

struct TraceSettings {
  enum class Protocol { Protobuf, Json };

  // Where spans are posted.
  std::string url;
  Protocol protocol = Protocol::Protobuf;
  net::Headers headers;
  // The attributes of this process, such as `service.name`.
  Json resource = Json::Object{};
  // The share of traces that are recorded, where no caller has decided that.
  double sample_ratio = 1;
  bool follows_caller = true;
};

// From the configuration's `telemetry`, and for what that leaves out, from OpenTelemetry's
// variables. Nothing if traces are off. A mistake in the file throws document::Invalid. One in a
// variable, which may be meant for another program, is logged and turns traces off.
std::optional<TraceSettings> read_trace_settings(const std::optional<document::Node>& telemetry);

}  // namespace mantlet::telemetry
