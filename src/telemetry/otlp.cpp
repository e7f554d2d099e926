#include "telemetry/otlp.h"

#include <charconv>

namespace mantlet::telemetry {
namespace {

using Object = Json::Object;

constexpr std::string_view kScopeName = "mantlet";
constexpr int kStatusError = 2;

// A protobuf message. Each function takes the number of a field.
class Message {
 public:
  Message& integer(unsigned field, std::int64_t value) {
    tag(field, WireType::Varint);
    varint(static_cast<std::uint64_t>(value));
    return *this;
  }

  Message& fixed64(unsigned field, std::int64_t value) {
    tag(field, WireType::Fixed64);
    for (int shift = 0; shift < 64; shift += 8) {
      encoded_ += static_cast<char>(value >> shift);
    }
    return *this;
  }

  Message& bytes(unsigned field, std::string_view value) {
    tag(field, WireType::Sized);
    varint(value.size());
    encoded_ += value;
    return *this;
  }

  Message& message(unsigned field, const Message& inner) { return bytes(field, inner.encoded_); }

  const std::string& encoded() const { return encoded_; }

 private:
  enum class WireType { Varint, Fixed64, Sized };

  void tag(unsigned field, WireType type) { varint(field << 3 | static_cast<unsigned>(type)); }

  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
      encoded_ += static_cast<char>(value | 0x80);
    }
    encoded_ += static_cast<char>(value);
  }

  std::string encoded_;
};

// The numbers of the fields, for each message.
namespace field {
enum AnyValue : unsigned { kStringValue = 1, kIntValue = 3 };
enum KeyValue : unsigned { kKey = 1, kValue = 2 };
enum Status : unsigned { kCode = 3 };
enum Span : unsigned {
  kTraceId = 1,
  kSpanId = 2,
  kTraceState = 3,
  kParentSpanId = 4,
  kSpanName = 5,
  kKind = 6,
  kStartTime = 7,
  kEndTime = 8,
  kSpanAttributes = 9,
  kStatus = 15,
};
enum InstrumentationScope : unsigned { kName = 1, kVersion = 2 };
enum ScopeSpans : unsigned { kScope = 1, kSpans = 2 };
enum Resource : unsigned { kResourceAttributes = 1 };
enum ResourceSpans : unsigned { kResource = 1, kScopeSpans = 2 };
enum ExportRequest : unsigned { kResourceSpans = 1 };
}  // namespace field

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    unsigned char byte = 0;
    std::from_chars(digits.begin(), digits.begin() + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::int64_t integer_of(const Json& value) {
  return static_cast<std::int64_t>(value.as_number());
}

void add_attributes(Message& owner, unsigned number, const Object& attributes) {
  for (const auto& [key, value] : attributes) {
    Message any;
    if (value.is_string()) {
      any.bytes(field::kStringValue, value.as_string());
    } else {
      any.integer(field::kIntValue, integer_of(value));
    }
    owner.message(number, Message().bytes(field::kKey, key).message(field::kValue, any));
  }
}

Message to_message(const Span& span) {
  Message message;
  message.bytes(field::kTraceId, from_hex(span.context.trace_id))
      .bytes(field::kSpanId, from_hex(span.context.span_id))
      .bytes(field::kTraceState, span.context.state)
      .bytes(field::kParentSpanId, from_hex(span.parent_id))
      .bytes(field::kSpanName, span.name)
      .integer(field::kKind, static_cast<int>(span.kind))
      .fixed64(field::kStartTime, span.start_ns)
      .fixed64(field::kEndTime, span.end_ns);
  add_attributes(message, field::kSpanAttributes, span.attributes);
  if (span.has_failed) {
    message.message(field::kStatus, Message().integer(field::kCode, kStatusError));
  }
  return message;
}

// In OTLP's JSON, integers of 64 bits are strings, and ids are hexadecimal.
Json to_json(const Object& attributes) {
  Json::Array list;
  for (const auto& [key, value] : attributes) {
    const Object any = value.is_string() ? Object{{"stringValue", value}}
                                         : Object{{"intValue", std::to_string(integer_of(value))}};
    list.emplace_back(Object{{"key", key}, {"value", any}});
  }
  return list;
}

Json to_json(const Span& span) {
  Json json = Object{{"traceId", span.context.trace_id},
                     {"spanId", span.context.span_id},
                     {"name", span.name},
                     {"kind", static_cast<int>(span.kind)},
                     {"startTimeUnixNano", std::to_string(span.start_ns)},
                     {"endTimeUnixNano", std::to_string(span.end_ns)},
                     {"attributes", to_json(span.attributes)}};
  if (!span.context.state.empty()) json.set("traceState", span.context.state);
  if (!span.parent_id.empty()) json.set("parentSpanId", span.parent_id);
  if (span.has_failed) json.set("status", Object{{"code", kStatusError}});
  return json;
}

Json list_of(Json only) {
  Json::Array list;
  list.push_back(std::move(only));
  return list;
}

}  // namespace

std::string to_otlp_protobuf(const Object& resource, std::span<const Span> spans) {
  Message of_scope;
  of_scope.message(
      field::kScope,
      Message().bytes(field::kName, kScopeName).bytes(field::kVersion, MANTLET_VERSION));
  for (const Span& span : spans) {
    of_scope.message(field::kSpans, to_message(span));
  }
  Message process;
  add_attributes(process, field::kResourceAttributes, resource);
  Message of_process;
  of_process.message(field::kResource, process).message(field::kScopeSpans, of_scope);
  return Message().message(field::kResourceSpans, of_process).encoded();
}

std::string to_otlp_json(const Object& resource, std::span<const Span> spans) {
  Json::Array list;
  for (const Span& span : spans) {
    list.push_back(to_json(span));
  }
  Json of_scope = Object{{"scope", Object{{"name", kScopeName}, {"version", MANTLET_VERSION}}}};
  of_scope.set("spans", std::move(list));
  Json of_process = Object{{"resource", Object{{"attributes", to_json(resource)}}}};
  of_process.set("scopeSpans", list_of(std::move(of_scope)));
  Json request = Object{};
  request.set("resourceSpans", list_of(std::move(of_process)));
  return request.dump();
}

}  // namespace mantlet::telemetry
