// All that a server tells its operator: metrics, traces and the access log.
// docs/observability.md describes them.

#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "telemetry/census.h"
#include "telemetry/event_metrics.h"
#include "telemetry/event_spans.h"
#include "telemetry/log.h"
#include "telemetry/request_record.h"

namespace mantlet::telemetry {

// Safe to share between threads. Only `scrape` waits for anything.
class Telemetry {
 public:
  struct Settings {
    std::optional<TraceSettings> traces;
    // The least level of a request that is logged.
    Level access_log = Level::Off;
    // Dotted names.
    std::vector<std::string> configured_tools;
  };

  Telemetry(Settings settings, store::Store& store);

  // Each record that is begun must be ended.
  RequestRecord begin_request(std::string_view traceparent, std::string_view tracestate);
  void end_request(const RequestRecord& request);

  // Takes the audit events of this process.
  void hear(const Json::Array& events);
  // `delivered`, `retrying` or `abandoned`.
  void count_webhook_attempt(std::string_view outcome);

  std::string scrape();

 private:
  TraceContext own_context(const std::optional<TraceContext>& caller) const;

  const Level access_log_;
  const std::int64_t started_ms_ = base::wall_time_ms();
  std::atomic<std::int64_t> requests_in_progress_ = 0;
  Counter requests_{{"mantlet_http_requests_total", "HTTP requests that have been answered."}};
  Histogram latencies_{{"mantlet_http_request_duration_seconds", "How long requests took."}};
  Counter webhooks_{{"mantlet_webhook_attempts_total", "Attempts to deliver a webhook."}};
  EventMetrics event_metrics_;
  Census census_;
  // Both or neither.
  std::optional<Exporter> exporter_;
  std::optional<EventSpans> event_spans_;
};

}  // namespace mantlet::telemetry
