#include "server/openapi.h"
#include "server/routes.h"

namespace mantlet::server {
namespace {

constexpr std::string_view kServiceSchemas = R"yaml(
Health:
  type: object
  required: [status]
  properties: {status: {const: ok}}
OpenApi: {type: object, required: [openapi, paths]}
Me:
  type: object
  required: [role, principal, version]
  properties:
    role: {type: string}
    principal: {type: object, description: "{id, type, roles?}, as an approval records it"}
    tenant: {type: string}
    version: {type: string, description: The server's}
)yaml";

void describe_caller(Request& request, Response& response) {
  const api::Caller& caller = request.caller();
  Json me = Json::Object{{"role", name_of(caller.role)}, {"principal", caller.principal}};
  if (!caller.tenant.empty()) me.set("tenant", caller.tenant);
  me.set("version", MANTLET_VERSION);
  response.json(me);
}

}  // namespace

void add_service_routes(Router& router, Readiness& readiness) {
  router.add_schemas(kServiceSchemas);
  router.add({.method = "GET",
              .pattern = "/healthz",
              .access = Access::Public,
              .operation_id = "checkHealth",
              .summary = "See whether the server is taking requests",
              .reply = "Health",
              .handler = [](Request&, Response& response) {
                response.json(Json::Object{{"status", "ok"}});
              }});
  router.add({.method = "GET",
              .pattern = "/readyz",
              .access = Access::Public,
              .operation_id = "checkReadiness",
              .summary = "See whether the store works, and the server is not stopping",
              .reply = "Health",
              .handler = [&readiness](Request&, Response& response) {
                readiness.check();
                response.json(Json::Object{{"status", "ok"}});
              }});
  router.add({.method = "GET",
              .pattern = "/v1/me",
              .access = Access::AnyToken,
              .operation_id = "getMe",
              .summary = "See whose the token is",
              .reply = "Me",
              .is_relief = true,
              .handler = describe_caller});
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
