#include "server/routes.h"

namespace mantlet::server {

agent_engine::Service::Service(const api::Config& /*config*/, api::SandboxService& native,
                               store::Store& /*store*/)
    : sandboxes(native) {}

void add_agent_engine_routes(Router& router, agent_engine::Service& /*service*/) {
  router.add({.method = "POST",
              .pattern = "/v1beta1/projects/{project}/locations/{location}/reasoningEngines/"
                         "{engine}/sandboxEnvironmentTemplates",
              .access = Access::Agents,
              .operation_id = "createSandboxEnvironmentTemplate",
              .summary = "Answers 501, since templates describe containers",
              .handler = [](Request&, Response& response) {
                const Json error = Json::Object{{"code", 501},
                                                {"message", "Mantlet has no templates."},
                                                {"status", "UNIMPLEMENTED"}};
                response.json(Json::Object{{"error", error}}, 501);
              }});
}

}  // namespace mantlet::server
