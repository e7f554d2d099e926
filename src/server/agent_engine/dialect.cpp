#include "server/agent_engine/dialect.h"

#include <algorithm>
#include <array>

#include "server/agent_engine/errors.h"
#include "server/agent_engine/message.h"

namespace mantlet::server::agent_engine {
namespace {

// For a client with an API key, which names no project.
constexpr std::string_view kDefaultParent = "projects/default/locations/global/";

// Any of Google's APIs takes these, and they change nothing here.
constexpr auto kSystemParameters =
    std::to_array<std::string_view>({"alt", "$alt", "prettyPrint", "$prettyPrint"});

// As google.rpc.Code names it.
std::string_view status_of(const Failure& failure) {
  if (failure.code == kEngineNotEmpty || failure.code == kPaused) return "FAILED_PRECONDITION";
  if (failure.code == sandbox::kDamaged) return "DATA_LOSS";
  switch (failure.status) {
    case 401:
      return "UNAUTHENTICATED";
    case 403:
      return "PERMISSION_DENIED";
    case 404:
      return "NOT_FOUND";
    case 409:
      return "ABORTED";
    case 429:
    case 507:
      return "RESOURCE_EXHAUSTED";
    case 405:
    case 501:
      return "UNIMPLEMENTED";
    case 503:
      return "UNAVAILABLE";
    default:
      return failure.status < 500 ? "INVALID_ARGUMENT" : "INTERNAL";
  }
}

Json google_error_body(const Failure& failure) {
  const Json cause = Json::Object{{"@type", "type.googleapis.com/google.rpc.ErrorInfo"},
                                  {"reason", failure.code},
                                  {"domain", "mantlet"}};
  return Json::Object{{"error", Json::Object{{"code", failure.status},
                                             {"message", failure.message},
                                             {"status", status_of(failure)},
                                             {"details", Json::Array(1, cause)}}}};
}

std::string usual_path(std::string path) {
  const std::size_t after_version = path.find('/', 1) + 1;
  path.replace(0, after_version, kRoot);
  if (std::string_view(path).substr(kRoot.size()).starts_with("reasoningEngines")) {
    path.insert(kRoot.size(), kDefaultParent);
  }
  // The clients send `ID/:execute`.
  if (const std::size_t slash = path.rfind("/:"); slash != std::string::npos) path.erase(slash, 1);
  return path;
}

Parameters usual_query(const Parameters& given) {
  Parameters query;
  for (const auto& [name, text] : given) {
    if (std::ranges::contains(kSystemParameters, name)) continue;
    const auto [entry, is_new] = query.emplace(camel_case(name), text);
    if (!is_new) throw std::invalid_argument("The query has " + entry->first + " twice.");
  }
  return query;
}

}  // namespace

void add_dialects(Router& router) {
  for (const char* prefix : {"/v1beta1/", "/v1/projects/", "/v1/reasoningEngines"}) {
    router.add(Dialect{.prefix = prefix,
                       .token_header = "x-goog-api-key",
                       .error_body = google_error_body,
                       .error_schema = "GoogleError",
                       .usual_path = usual_path,
                       .usual_query = usual_query});
  }
}

}  // namespace mantlet::server::agent_engine
