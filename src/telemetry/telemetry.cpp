#include "telemetry/telemetry.h"

#include <charconv>
#include <cmath>
#include <format>

#include "base/text.h"
#include "policy/conditions.h"
#include "store/failures.h"
#include "telemetry/process_metrics.h"

namespace mantlet::telemetry {
namespace {

constexpr std::size_t kMaxTextBytes = 256;

void add_text(Json::Object& members, std::string_view name, std::string_view text) {
  if (!text.empty()) members.emplace_back(name, base::to_bounded_utf8(text, kMaxTextBytes));
}

// By the id's last 56 bits, which W3C makes random, so that replicas agree.
bool falls_within(double ratio, std::string_view trace_id) {
  const std::string_view digits = trace_id.substr(trace_id.size() - 14);
  std::uint64_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number, 16);
  return number < static_cast<std::uint64_t>(ratio * 0x1p56);
}

std::string name_of(const RequestRecord& request) {
  if (request.route.empty()) return std::string(request.method);
  return std::format("{} {}", request.method, request.route);
}

Level level_of(const RequestRecord& request) {
  if (request.status >= 500) return Level::Error;
  if (request.status >= 400) return Level::Warn;
  return request.is_probe ? Level::Debug : Level::Info;
}

void log_request(const RequestRecord& request, double seconds) {
  Json::Object fields{{"method", request.method}};
  add_text(fields, "route", request.route);
  fields.emplace_back("status", request.status);
  fields.emplace_back("durationMs", std::round(seconds * 1e6) / 1000);
  add_text(fields, "errorCode", request.error_code);
  add_text(fields, "tokenId", request.token_id);
  add_text(fields, "tenant", request.tenant);
  add_text(fields, request.subject_name, request.subject_id);
  if (const auto& trace = request.own ? request.own : request.caller) {
    fields.emplace_back("traceId", trace->trace_id);
  }
  if (request.own) fields.emplace_back("spanId", request.own->span_id);
  log_own_words(level_of(request), name_of(request), fields);
}

Span span_of(const RequestRecord& request, std::chrono::nanoseconds duration) {
  Span span{.context = *request.own,
            .parent_id = request.caller ? request.caller->span_id : "",
            .name = name_of(request),
            .kind = Span::Kind::Server,
            .start_ns = request.started_ns,
            .end_ns = request.started_ns + duration.count(),
            .attributes = {{"http.request.method", request.method},
                           {"http.response.status_code", request.status}},
            .has_failed = request.status >= 500};
  add_text(span.attributes, "http.route", request.route);
  add_text(span.attributes, span.has_failed ? "error.type" : "mantlet.reason", request.error_code);
  add_text(span.attributes, "mantlet.tenant.id", request.tenant);
  const std::string_view subject = request.subject_name.substr(0, request.subject_name.find("Id"));
  add_text(span.attributes, std::format("mantlet.{}.id", subject), request.subject_id);
  return span;
}

// What a crash has left is worth a line of its own.
void log_if_notable(const Json& event) {
  const std::string_view type = policy::text_at(event, "type");
  const bool is_recovery = type == "run.recovered";
  if (!is_recovery && type != "action.outcome_unknown") return;
  Json::Object fields;
  add_text(fields, "tenant", policy::text_at(event, "tenantId"));
  for (const char* name : {"runId", "approvalId"}) {
    add_text(fields, name, policy::text_at(event, name));
  }
  if (const auto trace = TraceContext::read(event)) fields.emplace_back("traceId", trace->trace_id);
  if (is_recovery) return log_own_words(Level::Info, "A run was recovered.", fields);
  log_own_words(Level::Warn, "A call's outcome is unknown, and waits for a person.", fields);
}

}  // namespace

Telemetry::Telemetry(Settings settings, store::Store& store)
    : access_log_(settings.access_log), event_metrics_(settings.configured_tools), census_(store) {
  for (const char* outcome : {"delivered", "retrying", "abandoned"}) {
    webhooks_.add({{"outcome", outcome}}, 0);
  }
  if (settings.traces) event_spans_.emplace(exporter_.emplace(std::move(*settings.traces)));
}

RequestRecord Telemetry::begin_request(std::string_view traceparent, std::string_view tracestate) {
  RequestRecord request{.started = base::now(),
                        .started_ns = wall_time_ns(),
                        .caller = TraceContext::parse(traceparent, tracestate)};
  if (exporter_) request.own = own_context(request.caller);
  ++requests_in_progress_;
  return request;
}

TraceContext Telemetry::own_context(const std::optional<TraceContext>& caller) const {
  const TraceSettings& settings = exporter_->settings();
  TraceContext own = caller ? caller->child() : TraceContext::new_trace();
  if (!caller || !settings.follows_caller) {
    own.is_sampled = falls_within(settings.sample_ratio, own.trace_id);
  }
  return own;
}

void Telemetry::end_request(const RequestRecord& request) {
  --requests_in_progress_;
  const auto duration = base::now() - request.started;
  const double seconds = std::chrono::duration<double>(duration).count();
  const std::string status = std::to_string(request.status);
  const std::string_view route = request.route.empty() ? "unmatched" : request.route;
  const Labels labels{{"method", request.method}, {"route", route}, {"status", status}};
  requests_.add(labels);
  latencies_.observe(labels, seconds);

  if (level_of(request) >= access_log_) log_request(request, seconds);
  if (request.own && request.own->is_sampled && (request.caller || !request.is_probe)) {
    exporter_->add(span_of(request, duration));
  }
}

void Telemetry::hear(const Json::Array& events) {
  for (const Json& event : events) {
    event_metrics_.hear(event);
    if (event_spans_) event_spans_->hear(event);
    log_if_notable(event);
  }
}

void Telemetry::count_webhook_attempt(std::string_view outcome) {
  webhooks_.add({{"outcome", outcome}});
}

std::string Telemetry::scrape() {
  Exposition out;
  requests_.write(out);
  latencies_.write(out);
  out.gauge({"mantlet_http_requests_in_progress", "HTTP requests in progress, with this one."},
            static_cast<double>(requests_in_progress_));
  event_metrics_.write(out);
  webhooks_.write(out);
  census_.write(out);
  out.counter({"mantlet_store_failures_total", "Operations that the store could not do."},
              static_cast<double>(store::failures));
  if (exporter_) exporter_->write(out);
  out.counter({"mantlet_log_lines_dropped_total", "Lines that the log's reader did not take."},
              static_cast<double>(dropped_log_lines()));
  write_process_metrics(out);
  out.gauge({"process_start_time_seconds", "When the server started, since 1970."},
            static_cast<double>(started_ms_) / 1000);
  return out.text();
}

}  // namespace mantlet::telemetry
