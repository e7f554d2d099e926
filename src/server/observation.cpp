#include "server/observation.h"

#include <algorithm>
#include <array>

#include "telemetry/telemetry.h"

namespace mantlet::server {
namespace {

// As nginx has it.
constexpr int kClientLeft = 499;

constexpr auto kMethods =
    std::to_array<std::string_view>({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"});

constexpr auto kSubjects = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"/v1/runs", "runId"}, {"/v1/sandboxes", "sandboxId"}, {"/v1/approvals", "approvalId"}});

// An object's view starts with its id, so a reply of many megabytes need not be parsed.
std::string_view id_at_start(std::string_view json) {
  constexpr std::string_view kStart = R"({"id":")";
  if (!json.starts_with(kStart)) return "";
  json.remove_prefix(kStart.size());
  return json.substr(0, json.find('"'));
}

}  // namespace

Observation::Observation(telemetry::Telemetry& telemetry, const Exchange& exchange)
    : telemetry_(telemetry),
      record_(telemetry.begin_request(exchange.header("traceparent").value_or(""),
                                      exchange.header("tracestate").value_or(""))) {
  const auto* known = std::ranges::find(kMethods, exchange.method());
  record_.method = known == kMethods.end() ? "_OTHER" : *known;
  record_.status = kClientLeft;
}

Observation::~Observation() {
  telemetry_.end_request(record_);
}

void Observation::note_route(const Router::Match& match) {
  if (match.route == nullptr) return;
  record_.route = match.route->pattern;
  record_.is_probe =
      match.route->access == Access::Public || match.route->access == Access::Monitors;
  for (const auto& [prefix, name] : kSubjects) {
    if (record_.route.starts_with(prefix)) record_.subject_name = name;
  }
  if (const auto id = match.parameters.find("id"); id != match.parameters.end()) {
    id_in_path_ = id->second;
  }
}

void Observation::note_caller(api::Caller& caller) {
  record_.token_id = caller.token_id;
  record_.tenant = caller.tenant;
  if (record_.own) caller.trace = record_.own->to_json();
}

void Observation::note_reply(const Response& response) {
  record_.status = response.is_empty() && response.status() == 200 ? 204 : response.status();
  if (record_.subject_name.empty() || record_.status >= 400) return;
  record_.subject_id = id_in_path_.empty() ? id_at_start(response.json_text()) : id_in_path_;
}

void Observation::note_failure(const Failure& failure) {
  record_.status = failure.status;
  record_.error_code = failure.code;
}

}  // namespace mantlet::server
