#include "gateway/gateway.h"

#include <algorithm>
#include <format>

#include "base/text.h"
#include "gateway/passage.h"
#include "mantlet/error.h"

namespace mantlet::gateway {
namespace {

constexpr std::size_t kMaxQuotedBytes = 200;

mcp::Fault unknown(std::string_view kind, std::string_view name, int code = mcp::kInvalidParams,
                   Json data = {}) {
  return {code, std::format("Unknown {}: {}", kind, base::to_bounded_utf8(name, kMaxQuotedBytes)),
          std::move(data)};
}

// An absent one counts as empty.
const Json& object_param(const Json& params, std::string_view key) {
  static const Json kEmpty = Json::Object{};
  const Json& value = mcp::member(params, key);
  if (value.is_null()) return kEmpty;
  if (value.is_object()) return value;
  throw mcp::Fault(mcp::kInvalidParams, std::format("`{}` must be an object.", key));
}

gate::Proposal with_arguments(Json action, const Json& arguments) {
  action.set("arguments", arguments);
  action.set("args", Json::Array{arguments});
  return {.action = std::move(action)};
}

Json result_of_value(Json value) {
  Json result = text_result(value.is_string() ? value.as_string() : value.dump());
  if (value.is_object()) result.set("structuredContent", std::move(value));
  return result;
}

// Empty if the marks are invalid, or if the server does not answer, which the call then reports.
std::vector<mcp::MirroredArgument> mirrored_by(const Directory::Entry& entry,
                                               const run::Guard& guard,
                                               const std::stop_token& stop) try {
  if (entry.server == nullptr)
    return mcp::mirrored_arguments(guard.tools.at(entry.name).input_schema);
  const auto offer = entry.server->offer(stop);
  const tools::McpTool* tool = offer->find(entry.name);
  return tool != nullptr ? tool->mirrored : std::vector<mcp::MirroredArgument>();
} catch (const std::exception&) {
  return {};
}

std::optional<gate::Proposal> propose_call(const gate::Gate& gate, const Call& call,
                                           const Directory::Entry& tool,
                                           const Json& arguments) try {
  return tool.server->propose(call.context, tool.name, arguments, call.stop);
} catch (const Error& error) {
  if (error.code != "mcp.miscased_argument") throw;
  const tools::McpTool named{.facts = Json::Object{{"name", tool.name}}};
  gate.record_refusal(tool.server->action_for(call.context, named), "", "system.argument_schema",
                      error.code);
  throw Refusal(error.message, Json::Object{{"reasonCode", error.code}});
}

// Everything is on one page.
Json page(std::string key, Json::Array items) {
  return Json::Object{{std::move(key), std::move(items)}};
}

}  // namespace

const std::string& text_param(const Json& params, std::string_view key) {
  const Json& value = mcp::member(params, key);
  if (value.is_string()) return value.as_string();
  throw mcp::Fault(mcp::kInvalidParams, std::format("`{}` must be a string.", key));
}

Gateway::Gateway(api::Toolkit toolkit, std::vector<OwnTool> code_mode_tools, InboxTerms inbox,
                 Warn warn)
    : toolkit_(std::move(toolkit)),
      inbox_(std::move(inbox)),
      directory_(toolkit_, std::move(warn)),
      resources_(directory_),
      notices_(gate()) {
  for (OwnTool& tool : code_mode_tools) {
    schema::Schema input_schema(tool.definition.at("inputSchema"));
    own_tools_.push_back({std::move(tool), std::move(input_schema)});
  }
  set_audience(std::nullopt);
}

Gateway::~Gateway() {
  toolkit_.servers->set_audience({});
}

void Gateway::dedicate_to(mcp::Peer client) {
  set_audience(behind_filter(gate(), std::move(client)));
}

void Gateway::dismiss_client() {
  set_audience(std::nullopt);
}

void Gateway::set_audience(std::optional<mcp::Peer> only_client) {
  const auto on_change = [this](tools::McpServer& server, const std::string& method,
                                const Json& params) {
    if (method == "notifications/resources/list_changed") resources_.forget_lists();
    notices_.post(server, method, params);
  };
  toolkit_.servers->set_audience({on_change, std::move(only_client)});
}

// A server that starts late, or again, may bring any of these.
Json Gateway::describe(const Call& call) {
  const Json::Object changing{{"listChanged", true}};
  const Json::Object capabilities{
      {"tools", changing},
      {"prompts", changing},
      {"resources", Json::Object{{"listChanged", true}, {"subscribe", true}}},
      {"completions", Json::Object{}},
      {"logging", Json::Object{}}};
  Json description = Json::Object{{"capabilities", capabilities}};
  std::string instructions = call.is_in_code_mode ? "" : directory_.instructions(call);
  if (!instructions.empty()) description.set("instructions", std::move(instructions));
  return description;
}

Json Gateway::answer(const Call& call, std::string_view method, const Json& params) {
  if (method == "tools/call") return call_tool(call, params);
  if (method == "resources/read") return read_resource(call, params);
  if (method == "prompts/get") return get_prompt(call, params);
  if (method == "completion/complete") return complete(call, params);
  if (method == "tools/list") return page("tools", list_tools(call));
  if (method == "prompts/list") return page("prompts", directory_.prompts(call));
  if (method == "resources/list") return page("resources", resources_.list(call));
  if (method == "resources/templates/list") {
    return page("resourceTemplates", resources_.list_templates(call));
  }
  throw unknown("method", method, mcp::kMethodNotFound);
}

void Gateway::check_headers(const Call& call, const Json& params, const mcp::HeaderLookup& header) {
  if (call.is_in_code_mode) return;
  const auto entry = directory_.find_tool(text_param(params, "name"), call.stop);
  if (!entry) return;
  mcp::check_argument_headers(object_param(params, "arguments"),
                              mirrored_by(*entry, toolkit_.guard, call.stop), header);
}

Json::Array Gateway::list_tools(const Call& call) {
  if (!call.is_in_code_mode) return directory_.tools(call);
  Json::Array definitions;
  for (const Own& own : own_tools_)
    definitions.push_back(own.tool.definition);
  return definitions;
}

Json Gateway::call_tool(const Call& call, const Json& params) try {
  const std::string& name = text_param(params, "name");
  const Json& arguments = object_param(params, "arguments");
  if (call.is_in_code_mode) return call_own(call, name, arguments);
  const std::optional<Directory::Entry> entry = directory_.find_tool(name, call.stop);
  if (!entry) throw unknown("tool", name);
  if (entry->server == nullptr) return call_configured(call, name, entry->name, arguments);

  tools::McpServer& server = *entry->server;
  const auto propose = [&] {
    auto proposal = propose_call(gate(), call, *entry, arguments);
    if (!proposal) throw unknown("tool", name);
    return std::move(*proposal);
  };
  const auto perform = [&](const gate::Permit& permit) {
    return server.request(permit, extras_of(call, params), call.stop);
  };
  Json result = pass(gate(), call, {name, propose, perform});
  resources_.note_links(server, result);
  return result;
} catch (const Refusal& refusal) {
  Json result = error_result(refusal.what());
  mcp::set_meta(result, "mantlet/refusal", refusal.data);
  return result;
}

Json Gateway::call_own(const Call& call, const std::string& name, const Json& arguments) {
  const auto own = std::ranges::find(own_tools_, name, [](const Own& each) {
    return mcp::text_member(each.tool.definition, "name");
  });
  if (own == own_tools_.end()) throw unknown("tool", name);
  if (const auto violation = own->input_schema.violation(arguments)) {
    return error_result("The arguments do not fit the tool's input schema: " + *violation);
  }
  try {
    return own->tool.run(call, arguments);
  } catch (const Error& error) {
    return error_result(gate().screen(error.message));
  } catch (const std::invalid_argument& mistake) {
    return error_result(gate().screen(mistake.what()));
  }
}

Json Gateway::call_configured(const Call& call, const std::string& name, const std::string& path,
                              const Json& arguments) {
  const run::ConfiguredTool& tool = toolkit_.guard.tools.at(path);
  const auto propose = [&] {
    return with_arguments(action_for(call.context, path, tool), arguments);
  };
  const auto perform = [&](const gate::Permit& permit) {
    try {
      return result_of_value(tool.call(permit, call.stop));
    } catch (const Error& error) {
      if (call.stop.stop_requested()) throw;
      return error_result(error.message);
    }
  };
  return pass(gate(), call, {name, propose, perform});
}

Json Gateway::read_resource(const Call& call, const Json& params) {
  const std::string& uri = text_param(params, "uri");
  return forward(call, owner_of_resource(call, uri), "resources/read", Json::Object{{"uri", uri}},
                 params);
}

Json Gateway::get_prompt(const Call& call, const Json& params) {
  const auto [server, name] = find_prompt(call, text_param(params, "name"));
  const Json::Object arguments{{"name", name}, {"arguments", object_param(params, "arguments")}};
  Json result = forward(call, *server, "prompts/get", arguments, params);
  resources_.note_links(*server, result);
  return result;
}

Json Gateway::complete(const Call& call, const Json& params) {
  const Json& given = object_param(params, "ref");
  Json reference = Json::Object{{"type", text_param(given, "type")}};
  tools::McpServer* server = nullptr;
  if (reference.at("type") == "ref/prompt") {
    const Directory::Entry prompt = find_prompt(call, text_param(given, "name"));
    server = prompt.server;
    reference.set("name", prompt.name);
  } else {
    server = &owner_of_resource(call, text_param(given, "uri"));
    reference.set("uri", given.at("uri"));
  }
  Json arguments =
      Json::Object{{"ref", std::move(reference)}, {"argument", object_param(params, "argument")}};
  if (params.find("context") != nullptr) arguments.set("context", object_param(params, "context"));
  try {
    return forward(call, *server, "completion/complete", arguments, params);
  } catch (const mcp::Fault& fault) {
    // The gateway has promised completions, though this server has not.
    if (fault.code != mcp::kMethodNotFound) throw;
    return Json::Object{{"completion", Json::Object{{"values", Json::Array{}}}}};
  }
}

Mailbox::Watch Gateway::subscribe(const Call& call, const std::string& uri) {
  constexpr std::string_view kMethod = "resources/subscribe";
  tools::McpServer& server = owner_of_resource(call, uri);
  Mailbox::Watch watch{.server = &server};
  const auto propose = [&] {
    return with_arguments(server.action_for(call.context, kMethod), Json::Object{{"uri", uri}});
  };
  const auto perform = [&](const gate::Permit& permit) {
    watch.subscription = server.subscribe(permit, call.stop);
    return Json::Object{};
  };
  pass(gate(), call, {std::string(kMethod), propose, perform});
  return watch;
}

tools::McpServer& Gateway::owner_of_resource(const Call& call, const std::string& uri) {
  tools::McpServer* server = resources_.find(uri, call.stop);
  if (server == nullptr)
    throw unknown("resource", uri, kResourceNotFound, Json::Object{{"uri", uri}});
  return *server;
}

Directory::Entry Gateway::find_prompt(const Call& call, const std::string& name) {
  std::optional<Directory::Entry> entry = directory_.find_prompt(name, call.stop);
  if (!entry) throw unknown("prompt", name);
  return std::move(*entry);
}

tools::McpExtras Gateway::extras_of(const Call& call, const Json& params) const {
  Json meta = object_param(params, "_meta");
  std::erase_if(meta.members(), [](const auto& member) {
    return member.first == "progressToken" || member.first.starts_with("io.modelcontextprotocol/");
  });
  return {behind_filter(gate(), call.peer), std::move(meta), mcp::member(params, "inputResponses")};
}

// INVARIANT: the server gets `arguments`, which the policy has seen, and no other of the `params`.
Json Gateway::forward(const Call& call, tools::McpServer& server, std::string_view method,
                      const Json& arguments, const Json& params) {
  const auto propose = [&] {
    return with_arguments(server.action_for(call.context, method), arguments);
  };
  const auto perform = [&](const gate::Permit& permit) {
    return server.request(permit, extras_of(call, params), call.stop);
  };
  return pass(gate(), call, {std::string(method), propose, perform});
}

}  // namespace mantlet::gateway
