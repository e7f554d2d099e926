#include "server/routes.h"

namespace mantlet::server {
namespace {

constexpr std::string_view kDecisionSchemas = R"yaml(
Action:
  type: object
  description: A call as rules see it. The token and the configuration overrule who is asking.
  additionalProperties: {description: Any other path that a rule can name}
  properties:
    server: {type: [object, "null"]}
    tool: {type: [object, "null"]}
    arguments: {}
  examples: [{server: {id: shop}, tool: {name: refund}, arguments: {amount: 5}}]
Decision:
  type: object
  required: [id, effect, ruleId, reasonCode, message]
  additionalProperties: {description: What else the policy and the gate have found}
  properties:
    id: {type: string}
    effect: {enum: [allow, deny, require_approval]}
    ruleId: {type: string}
    reasonCode: {type: string}
    message: {type: string}
    approval: {type: object, additionalProperties: true, properties: {approvalId: {type: string}}}
Outcome:
  type: object
  required: [success]
  additionalProperties: false
  properties:
    success: {type: boolean}
    durationMs: {type: number}
    errorCode: {type: string}
RecordedOutcome:
  type: object
  required: [decisionId]
  properties: {decisionId: {type: string}}
Unfiltered:
  type: object
  required: [value]
  additionalProperties: false
  properties: {value: {}}
Filtered:
  type: object
  required: [summary]
  properties:
    value: {description: Absent if the filter refuses it}
    summary:
      type: object
      required: [status, contentType, bytes, redactions]
      properties:
        status: {enum: [allowed, redacted, denied]}
        contentType: {type: string}
        bytes: {type: integer}
        maxBytes: {type: integer}
        redactions: {type: array, items: {type: object}}
        deniedRuleId: {type: string}
        reasonCode: {type: string}
        message: {type: string}
        untrusted: {type: boolean}
)yaml";

}  // namespace

void add_decision_routes(Router& router, const api::Decisions& decisions) {
  const auto decide = [&decisions](Request& request, Response& response) {
    const auto way = request.flag("commit") ? &api::Decisions::commit : &api::Decisions::evaluate;
    response.json(std::invoke(way, decisions, request.caller(), request.exact_json()));
  };
  const auto record = [&decisions](Request& request, Response& response) {
    decisions.record_outcome(request.caller(), request.parameter("id"), request.json());
    response.json(Json::Object{{"decisionId", request.parameter("id")}});
  };
  const auto filter = [&decisions](Request& request, Response& response) {
    response.json(decisions.filter(request.exact_json()));
  };

  router.add_schemas(kDecisionSchemas);
  router.add({.method = "POST",
              .pattern = "/v1/decisions",
              .access = Access::Agents,
              .operation_id = "decide",
              .summary = "Put a call to the policy",
              .query = {{"commit", "Charge quotas, ask for or spend approvals, and audit", kFlag}},
              .body = "Action",
              .reply = "Decision",
              .max_body_bytes = 4 * kMiB,
              .handler = decide});
  router.add({.method = "POST",
              .pattern = "/v1/decisions/{id}/outcome",
              .access = Access::Agents,
              .operation_id = "recordOutcome",
              .summary = "Record how a committed call ended",
              .body = "Outcome",
              .reply = "RecordedOutcome",
              .handler = record});
  router.add({.method = "POST",
              .pattern = "/v1/filter",
              .access = Access::Agents,
              .operation_id = "filter",
              .summary = "Pass a value through the output filter",
              .body = "Unfiltered",
              .reply = "Filtered",
              .max_body_bytes = 16 * kMiB,
              .handler = filter});
}

}  // namespace mantlet::server
