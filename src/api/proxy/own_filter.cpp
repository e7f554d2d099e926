#include "api/proxy/own_filter.h"

#include <format>

namespace mantlet::api::proxy {
namespace {

using document::Node;
using output::Recipient;
using output::Summary;
using Form = output::Content::Form;

std::optional<output::Filter> places_of(const Node& policy) {
  const std::optional<Node> rules = policy.find("redact");
  if (!rules) return std::nullopt;
  Json::Array places;
  for (Json rule : rules->json().as_array()) {
    rule.erase("pattern");
    if (rule.find("field") != nullptr || rule.find("path") != nullptr) {
      places.push_back(std::move(rule));
    }
  }
  if (places.empty()) return std::nullopt;
  const Json::Object options{{"redactBuiltInSecrets", false}, {"redact", std::move(places)}};
  return output::Filter(Node::of(options, "outputGuard.policy"));
}

Summary failure_of(const std::exception& problem) {
  return {.status = Summary::Status::Denied,
          .reason_code = "output.filter_error",
          .message = std::format("The output could not be checked: {}", problem.what())};
}

std::optional<Summary> filter_text(const output::Filter& filter, std::string& text, Form form,
                                   Recipient recipient) {
  try {
    output::Filtered filtered =
        filter.apply({.form = form, .data = text, .is_tool_result = true}, recipient);
    if (filtered.summary.status == Summary::Status::Denied) return std::move(filtered.summary);
    if (filtered.replacement) text = std::move(*filtered.replacement);
    return std::nullopt;
  } catch (const std::exception& problem) {
    return failure_of(problem);
  }
}

}  // namespace

OwnFilter::OwnFilter(const Node& policy) : filter_(policy), places_(places_of(policy)) {}

std::optional<Summary> OwnFilter::apply(mcp::Message& message, bool is_content) const {
  std::string text = message.body.dump();
  if (is_content && places_) {
    const char* key = message.kind == mcp::Message::Kind::Error ? "error" : "result";
    std::string whole = std::format(R"({{"{}":{}}})", key, text);
    if (auto refusal = filter_text(*places_, whole, Form::Json, Recipient::Guest)) return refusal;
    const Json redacted = Json::parse_exact(whole);
    // A rule may have replaced all of it with a text.
    text = redacted.at(key).is_object() ? redacted.at(key).dump() : "{}";
  }
  const Recipient recipient = is_content ? Recipient::Outside : Recipient::Guest;
  if (auto refusal = filter_text(filter_, text, Form::Mcp, recipient)) return refusal;
  message.body = Json::parse_exact(text);
  return std::nullopt;
}

std::optional<Summary> OwnFilter::apply(std::string& text, Form form) const {
  return filter_text(filter_, text, form, Recipient::Outside);
}

}  // namespace mantlet::api::proxy
