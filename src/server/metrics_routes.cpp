#include "mantlet/error.h"
#include "server/routes.h"
#include "telemetry/telemetry.h"

namespace mantlet::server {
namespace {

void scrape(telemetry::Telemetry& telemetry, Request& request, Response& response) {
  if (request.caller().is_admin() && request.caller().visible_tenant()) {
    throw Error("The metrics are of all tenants, so this token cannot read them.",
                api::kForbiddenCode);
  }
  const std::string text = telemetry.scrape();
  response.begin(telemetry::kMetricsType, text.size());
  response.write(text);
}

}  // namespace

void add_metrics_routes(Router& router, telemetry::Telemetry& telemetry) {
  router.add({.method = "GET",
              .pattern = "/metrics",
              .access = Access::Monitors,
              .operation_id = "getMetrics",
              .summary = "Get the metrics, in Prometheus's text format",
              .reply = kPlainText,
              // They matter most when the server is full.
              .is_relief = true,
              .handler = std::bind_front(scrape, std::ref(telemetry))});
}

}  // namespace mantlet::server
