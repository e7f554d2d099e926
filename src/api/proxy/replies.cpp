// From the server to the client. Every message is filtered, whichever request it claims to answer.

#include <algorithm>
#include <array>

#include "api/proxy/exchange.h"
#include "base/text.h"
#include "gate/mcp_content.h"

namespace mantlet::api::proxy {
namespace {

using gate::Outcome;
using mcp::Fault;
using mcp::member;
using mcp::Message;
using mcp::text_member;
using output::Summary;
using Form = output::Content::Form;
using Kind = Message::Kind;

constexpr std::size_t kMaxRemembered = 256;

// They must come back as they were, and often look like secrets.
constexpr std::array<std::string_view, 3> kOpaque{"requestState", "nextCursor", "progressToken"};

template <typename Item>
void remember(std::deque<Item>& items, Item item) {
  if (items.size() == kMaxRemembered) items.pop_front();
  items.push_back(std::move(item));
}

Json::Object take_opaque(Json& body) {
  Json::Object taken;
  for (const std::string_view key : kOpaque) {
    if (member(body, key).is_string()) taken.emplace_back(key, body.take(key));
  }
  return taken;
}

bool asks_for_input(const Message& response) {
  return text_member(response.body, "resultType") == "input_required";
}

// A task's result is that of the call which started it.
bool yields_content(const Request& request) {
  const std::string& method = request.message.method;
  return method.starts_with("tasks/") || !is_housekeeping(method);
}

std::optional<Summary> take_delivery(gate::Delivery delivery, Json& body) {
  if (delivery.replacement) body = Json::parse_exact(*delivery.replacement);
  return std::move(delivery.refusal);
}

Outcome timed(const Request& request, Outcome outcome) {
  const std::chrono::duration<double, std::milli> taken = base::now() - request.forwarded_at;
  outcome.duration_ms = taken.count();
  return outcome;
}

// The body of Dvar's 502.
Json withheld(const Summary& refusal) {
  const Json summary = refusal.to_json();
  Json dvar = Json::Object{};
  for (const char* key : {"reasonCode", "deniedRuleId", "contentType", "bytes"}) {
    if (const Json* fact = summary.find(key)) dvar.set(key, *fact);
  }
  return Json::Object{{"error", refusal.message}, {"dvar", std::move(dvar)}};
}

void withhold(const Message& message, const Summary& refusal, Step& step) {
  const Json body = withheld(refusal);
  const Fault fault(kDenied, refusal.message, Json::Object{{"dvar", body.at("dvar")}});
  if (message.is_response()) {
    step.messages.push_back(Message::error(message.id, fault).dump());
    step.facts.set("withheld", body);
  } else if (message.kind == Kind::Request) {
    // The server would wait for an answer.
    Json bounces =
        step.facts.find("bounces") != nullptr ? step.facts.take("bounces") : Json::Array{};
    bounces.items().emplace_back(Message::error(message.id, fault).dump());
    step.facts.set("bounces", std::move(bounces));
  }
}

std::vector<Message> parse_all(std::string_view text) {
  Json json = mcp::parse_json(text);
  std::vector<Message> messages;
  if (!json.is_array()) {
    messages.push_back(Message::from_json(std::move(json)));
    return messages;
  }
  for (Json& item : json.items()) {
    messages.push_back(Message::from_json(std::move(item)));
  }
  return messages;
}

}  // namespace

std::optional<Request> Exchange::take_request(const Json& id) {
  const auto is_it = [&](const Request& request) {
    return request.message.kind == Kind::Request && request.message.id == id;
  };
  std::optional<Request> taken;
  if (const auto own = std::ranges::find_if(requests_, is_it); own != requests_.end()) {
    taken = std::move(*own);
    requests_.erase(own);
    return taken;
  }
  const auto parked = std::ranges::find_if(proxy_->parked, [&](const auto& entry) {
    return entry.first == text_member(headers_, "mcp-session-id") && is_it(entry.second);
  });
  if (parked != proxy_->parked.end()) {
    taken = std::move(parked->second);
    proxy_->parked.erase(parked);
  }
  return taken;
}

std::optional<Summary> Exchange::inspect(Message& message) const {
  if (proxy_->filter) {
    if (auto refusal = proxy_->filter->apply(message, false)) return refusal;
  }
  const std::string text = message.body.dump();
  return take_delivery(
      proxy_->gate->inspect({.form = Form::Mcp, .data = text, .is_tool_result = true}),
      message.body);
}

// Each is filtered by itself, so that one bad description does not withhold the whole list.
void Exchange::hide_tools(Json::Array& tools, const Json& context) const {
  const Target& target = proxy_->target;
  const auto may_be_called = [&](const Json& definition) {
    try {
      Json tool = target.tool(text_member(definition, "name"), definition);
      return proxy_->gate->may_allow(
          {.action = target.action(context, "tools/call", std::move(tool))});
    } catch (const std::invalid_argument&) {
      return !target.is_enforced();
    }
  };
  const bool redacts = proxy_->gate->has_redaction_rules() ||
                       (proxy_->filter && proxy_->filter->has_redaction_rules());
  for (Json& definition : std::exchange(tools, {})) {
    if (!definition.is_object() || !may_be_called(definition)) continue;
    // Clients reject a result that no longer fits it.
    if (redacts) definition.erase("outputSchema");
    Message alone = Message::result({}, std::move(definition));
    if (!inspect(alone)) tools.push_back(std::move(alone.body));
  }
}

void Exchange::conclude(const Request& request, Outcome outcome, Step& step) const {
  outcome = timed(request, std::move(outcome));
  for (const auto& permit : request.permits) {
    step.events.append_range(proxy_->gate->conclude(*permit, outcome).events);
  }
}

std::optional<Summary> Exchange::deliver(Message& response, const Request& request,
                                         Step& step) const {
  const gate::Gate& gate = *proxy_->gate;
  Outcome outcome;
  if (response.kind == Kind::Error) outcome = {.succeeded = false, .error_code = "mcp.error"};
  if (asks_for_input(response)) outcome.unfinished = Outcome::Unfinished::Interrupted;
  if (!yields_content(request)) {
    conclude(request, outcome, step);
    return inspect(response);
  }

  gate::Delivery delivery;
  if (request.permits.empty()) {
    const std::string text = response.body.dump();
    delivery = gate.release(request.context, {},
                            {.form = Form::Mcp, .data = text, .is_tool_result = true});
    if (delivery.replacement) response.body = Json::parse_exact(*delivery.replacement);
  } else {
    delivery =
        gate::conclude_mcp(gate, *request.permits.front(), response.body, timed(request, outcome));
  }
  step.events.append_range(delivery.events);
  if (delivery.refusal || !proxy_->filter) return std::move(delivery.refusal);
  return proxy_->filter->apply(response, true);
}

void Exchange::relay_message(Message message, Step& step) {
  Request request;
  if (message.is_response()) request = take_request(message.id).value_or(Request{});
  if (request.context.is_null()) request.context = context_with(Json::Object{});
  if (asks_for_input(message) && !request.fingerprint.empty()) {
    remember(proxy_->awaiting_input, continuation_of(request, message.body));
  }

  Json::Object set_aside = take_opaque(message.body);
  // An answer to no known request may be a list that is sent again on a resumed stream.
  const std::string& method = request.message.method;
  const bool may_be_list =
      message.kind == Kind::Result && (method.empty() || method == "tools/list");
  if (may_be_list && member(message.body, "tools").is_array()) {
    set_aside.emplace_back("tools", message.body.take("tools"));
    hide_tools(set_aside.back().second.items(), request.context);
  }
  const auto refusal = message.is_response() ? deliver(message, request, step) : inspect(message);
  if (refusal) {
    withhold(message, *refusal, step);
    return;
  }
  for (auto& [key, value] : set_aside) {
    message.body.set(key, std::move(value));
  }
  // What one caller may see says nothing of another.
  if (message.body.find("cacheScope") != nullptr) message.body.set("cacheScope", "private");
  step.messages.push_back(message.dump());
}

Step Exchange::relay(std::string_view text) {
  Step step;
  std::vector<Message> messages;
  try {
    messages = parse_all(text);
  } catch (const Fault&) {
    step.facts.set("isUnreadable", true);
  }
  for (Message& message : messages) {
    relay_message(std::move(message), step);
  }
  return step;
}

Step Exchange::relay_other(std::string_view text) {
  std::string body = base::to_bounded_utf8(text, mcp::kMaxMessageBytes);
  const Form form = output::is_json_container(body) ? Form::Json : Form::Text;
  gate::Delivery delivery =
      proxy_->gate->inspect({.form = form, .data = body, .is_tool_result = true});
  if (delivery.replacement) body = std::move(*delivery.replacement);
  if (!delivery.refusal && proxy_->filter) delivery.refusal = proxy_->filter->apply(body, form);
  if (delivery.refusal) return {.facts = Json::Object{{"withheld", withheld(*delivery.refusal)}}};
  return {.messages = {std::move(body)}};
}

Step Exchange::finish(Ending ending) {
  const Fault unanswered(mcp::kInternalError,
                         "The server's reply ended without a readable answer. Whether the request "
                         "took effect is unknown.");
  Step step;
  for (Request& request : std::exchange(requests_, {})) {
    const bool awaits_answer = request.message.kind == Kind::Request;
    if (ending == Ending::ClientLeft) {
      conclude(request, {.unfinished = Outcome::Unfinished::Abandoned}, step);
    } else if (!awaits_answer && ending != Ending::Failed) {
      conclude(request, {}, step);
    } else if (ending == Ending::Resumable) {
      conclude(request, {.unfinished = Outcome::Unfinished::Interrupted}, step);
      remember(proxy_->parked,
               {std::string(text_member(headers_, "mcp-session-id")), std::move(request)});
    } else {
      conclude(request, {.succeeded = false, .error_code = "mcp.no_answer"}, step);
      if (awaits_answer)
        step.messages.push_back(Message::error(request.message.id, unanswered).dump());
    }
  }
  return step;
}

}  // namespace mantlet::api::proxy
