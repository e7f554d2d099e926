// The body of an OTLP request: an ExportTraceServiceRequest of opentelemetry-proto, version 1.

#pragma once

#include <span>
#include <string>

#include "telemetry/span.h"

namespace mantlet::telemetry {

// `resource` holds the attributes of the process.
std::string to_otlp_protobuf(const Json::Object& resource, std::span<const Span> spans);
std::string to_otlp_json(const Json::Object& resource, std::span<const Span> spans);

}  // namespace mantlet::telemetry
