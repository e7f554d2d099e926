#include "server/openapi.h"
#include "server/routes.h"

namespace mantlet::server {
namespace {

constexpr std::string_view kSchemas = R"yaml(
Health:
  type: object
  required: [status]
  properties: {status: {const: ok}}
OpenApi: {type: object, required: [openapi, paths]}
)yaml";

}  // namespace

void add_service_routes(Router& router) {
  router.add_schemas(kSchemas);
  router.add({.method = "GET",
              .pattern = "/healthz",
              .access = Access::Public,
              .operation_id = "checkHealth",
              .summary = "See whether the server is taking requests",
              .reply = "Health",
              .handler = [](Request&, Response& response) {
                response.json(Json::Object{{"status", "ok"}});
              }});
  router.add(
      {.method = "GET",
       .pattern = "/openapi.json",
       .access = Access::AnyToken,
       .operation_id = "getOpenApi",
       .summary = "Get this document",
       .reply = "OpenApi",
       .handler = [&router](Request&, Response& response) { response.json(describe(router)); }});
}

}  // namespace mantlet::server
