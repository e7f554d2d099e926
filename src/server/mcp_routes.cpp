#include "mcp/headers.h"
#include "server/routes.h"

namespace mantlet::server {
namespace {

constexpr std::string_view kMcpSchemas = R"yaml(
McpEvent:
  type: object
  required: [data]
  properties:
    event: {const: message}
    data: {type: string, contentMediaType: application/json, contentSchema: {$ref: McpMessage}}
McpMessage:
  type: object
  description: A JSON-RPC message of the Model Context Protocol. A reply may be a stream of them.
  required: [jsonrpc]
  additionalProperties: {description: As the protocol defines it}
  properties:
    jsonrpc: {const: "2.0"}
  examples: [{jsonrpc: "2.0", id: 1, method: tools/list}]
)yaml";

Json error_of(const Failure& failure) {
  const int code = failure.status < 500 ? mcp::kInvalidRequest : mcp::kInternalError;
  const mcp::Fault fault(code, failure.message, Json::Object{{"code", failure.code}});
  return Json::parse(mcp::Message::error(nullptr, fault).dump());
}

}  // namespace

void add_mcp_routes(Router& router, McpEndpoint& endpoint) {
  const QueryParameter code_mode{"codeMode", "Offer programs in place of the tools", kFlag};
  const QueryParameter session{std::string(mcp::kSessionHeader), "What `initialize` gave"};
  router.add_schemas(kMcpSchemas);
  router.add(Dialect{.prefix = "/mcp", .error_body = error_of, .error_schema = "McpMessage"});
  router.add({.method = "POST",
              .pattern = "/mcp",
              .access = Access::Agents,
              .operation_id = "sendMcpMessage",
              .summary = "Send a message to the MCP gateway",
              .query = {code_mode},
              .headers = {session},
              .body = "McpMessage",
              .reply = "McpMessage",
              .may_acknowledge = true,
              .may_stream = true,
              .takes_idempotency_key = false,
              .max_body_bytes = mcp::kMaxMessageBytes,
              .handler = std::bind_front(&McpEndpoint::post, &endpoint)});
  router.add({.method = "GET",
              .pattern = "/mcp",
              .access = Access::Agents,
              .operation_id = "listenToMcpSession",
              .summary = "Stream the notifications of a session",
              .query = {code_mode},
              .headers = {session},
              .reply = "McpEvent",
              .never_finishes = true,
              .handler = std::bind_front(&McpEndpoint::listen, &endpoint)});
  router.add({.method = "DELETE",
              .pattern = "/mcp",
              .access = Access::Agents,
              .operation_id = "endMcpSession",
              .summary = "End a session",
              .query = {code_mode},
              .headers = {session},
              .is_relief = true,
              .handler = std::bind_front(&McpEndpoint::end_session, &endpoint)});
}

}  // namespace mantlet::server
