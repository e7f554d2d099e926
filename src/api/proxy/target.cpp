#include "api/proxy/target.h"

#include <algorithm>
#include <vector>

#include "api/guard.h"
#include "base/crypto.h"
#include "lockfile/capabilities.h"
#include "lockfile/inventory.h"
#include "mcp/message.h"
#include "value/canonical.h"

namespace mantlet::api::proxy {
namespace {

using document::Node;
using mcp::member;

constexpr std::pair<const char*, const char*> kCopied[] = {
    {"annotations", "annotations"},
    {"inputSchemaSha256", "schemaHash"},
    {"outputSchemaSha256", "outputSchemaHash"},
    {"descriptionSha256", "descriptionHash"},
    {"annotationsSha256", "annotationsHash"},
};

lockfile::Lockfile read_inventory(const Node& given) {
  Json whole = given.json();
  if (given.find("tools")) {
    whole = lockfile::make_inventory(Node::of(Json::Array{given.json()}, "inventory"), "unknown");
  }
  const Json locked = lockfile::to_lockfile(Node::of(std::move(whole), "inventory"), "unknown");
  return lockfile::Lockfile(Node::of(locked, "inventory"));
}

Json entry_of(Json definition) {
  // A server does not get to declare these.
  definition.erase("capabilities");
  const Json server =
      Json::Object{{"id", "upstream"}, {"tools", Json::Array{std::move(definition)}}};
  return lockfile::describe_server(Node::of(server, "tools/list")).at("tools").at(0);
}

const Json::Array& capabilities_of(const Json& entry) {
  static const Json::Array kNone;
  const Json& listed = member(entry, "capabilities");
  return listed.is_array() ? listed.as_array() : kNone;
}

// The first entry's capabilities stand as they were reviewed, even where we would have guessed
// others from its words, as we do for Dvar's lockfiles. A later entry adds what only it suggests.
Json::Array merged_capabilities(const std::vector<const Json*>& entries) {
  Json::Array all = capabilities_of(*entries.front());
  if (entries.size() == 1) return all;
  Json::Array known = all;
  known.append_range(lockfile::infer_capabilities(*entries.front()));
  for (const Json* entry : entries) {
    for (const Json& capability : capabilities_of(*entry)) {
      if (std::ranges::contains(known, capability)) continue;
      known.push_back(capability);
      all.push_back(capability);
    }
  }
  return all;
}

}  // namespace

Target::Target(std::shared_ptr<const gate::Gate> gate, std::string id, std::string endpoint,
               const std::optional<Node>& inventory)
    : gate_(std::move(gate)),
      id_(std::move(id)),
      endpoint_(std::move(endpoint)),
      inventory_(inventory.transform(read_inventory)) {}

bool Target::checks_definitions() const {
  const policy::Policy& policy = gate_->policy();
  return policy.integrity() && gate_->lockfile() && policy.mode() != policy::Mode::Off;
}

bool Target::is_enforced() const {
  return gate_->policy().mode() >= policy::Mode::Enforce;
}

Json Target::tool(std::string_view name, const Json& definition) const {
  const auto find = [&](const std::optional<lockfile::Lockfile>& file) {
    return file ? file->find_tool(id_, name, endpoint_) : nullptr;
  };
  const Json* scanned = find(inventory_);
  const Json* locked =
      scanned == nullptr || checks_definitions() ? find(gate_->lockfile()) : nullptr;
  const Json live = !definition.is_null() && checks_definitions() ? entry_of(definition) : Json();
  // From the oldest knowledge to the newest.
  std::vector<const Json*> entries{locked, scanned, live.is_null() ? nullptr : &live};
  std::erase(entries, nullptr);

  Json tool = Json::Object{{"name", name}, {"capabilities", Json::Array{}}};
  if (entries.empty()) return tool;
  tool.set("capabilities", merged_capabilities(entries));
  // A hash that an action lacks is not compared, so a schema's removal would go unseen.
  if (entries.front()->find("outputSchemaSha256") != nullptr) {
    tool.set("outputSchemaHash", value::hash(nullptr));
  }
  for (const auto& [in_entry, in_action] : kCopied) {
    if (const Json* fact = entries.back()->find(in_entry)) tool.set(in_action, *fact);
  }
  return tool;
}

Json Target::action(Json context, std::string_view method, Json tool) const {
  const Json::Object own{
      {"id", base::random_uuid()},
      {"server",
       Json::Object{{"id", id_}, {"transport", "streamable-http"}, {"endpoint", endpoint_}}},
      {"tool", std::move(tool)},
      {"metadata", Json::Object{{"protocol", "mcp"}, {"jsonRpcMethod", method}}},
  };
  const Json::Object usual{{"destination", Json::Object{{"type", "url"}, {"value", endpoint_}}}};
  return with_defaults(with_overrides(std::move(context), own), usual);
}

}  // namespace mantlet::api::proxy
