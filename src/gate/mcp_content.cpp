#include "gate/mcp_content.h"

namespace mantlet::gate {

using Form = output::Content::Form;

Delivery conclude_mcp(const Gate& gate, const Permit& permit, Json& result, Outcome outcome) {
  if (const Json* flag = result.find("isError"); flag != nullptr && *flag == true) {
    outcome.succeeded = false;
    outcome.error_code = "mcp.tool_error";
  }
  const std::string text = result.dump();
  outcome.result = output::Content{.form = Form::Mcp, .data = text, .is_tool_result = true};
  Delivery delivery = gate.conclude(permit, outcome);
  if (delivery.replacement) result = Json::parse_exact(*delivery.replacement);
  return delivery;
}

std::optional<Json> inspect_mcp(const Gate& gate, Json body) {
  const std::string text = body.dump();
  const Delivery delivery = gate.inspect({.form = Form::Mcp, .data = text, .is_tool_result = true});
  if (delivery.refusal) return std::nullopt;
  return delivery.replacement ? Json::parse_exact(*delivery.replacement) : std::move(body);
}

}  // namespace mantlet::gate
