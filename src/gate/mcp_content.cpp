#include "gate/mcp_content.h"

namespace mantlet::gate {
namespace {

output::Content as_content(std::string_view json) {
  return {.form = output::Content::Form::Mcp, .data = json, .is_tool_result = true};
}

}  // namespace

Delivery conclude_mcp(const Gate& gate, const Permit& permit, Json& result, Outcome outcome) {
  if (const Json* flag = result.find("isError"); flag != nullptr && *flag == true) {
    outcome.succeeded = false;
    outcome.error_code = "mcp.tool_error";
  }
  const std::string text = result.dump();
  outcome.result = as_content(text);
  Delivery delivery = gate.conclude(permit, outcome);
  if (delivery.replacement) result = Json::parse_exact(*delivery.replacement);
  return delivery;
}

Delivery preview_mcp(const Gate& gate, const Permit& permit, Json& result) {
  const std::string text = result.dump();
  Delivery delivery = gate.preview(permit, as_content(text));
  if (delivery.replacement) result = Json::parse_exact(*delivery.replacement);
  return delivery;
}

std::string screen_mcp(const Gate& gate, std::string_view message) {
  const std::optional<Json> shown = inspect_mcp(gate, Json::Object{{"text", message}});
  return gate.screen(shown ? shown->at("text").as_string() : message);
}

std::optional<Json> inspect_mcp(const Gate& gate, Json body) {
  const std::string text = body.dump();
  const Delivery delivery = gate.inspect(as_content(text));
  if (delivery.refusal) return std::nullopt;
  return delivery.replacement ? Json::parse_exact(*delivery.replacement) : std::move(body);
}

}  // namespace mantlet::gate
