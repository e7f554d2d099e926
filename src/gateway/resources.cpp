#include "gateway/resources.h"

#include <set>

#include "gate/mcp_content.h"

namespace mantlet::gateway {
namespace {

constexpr std::size_t kMaxLinks = 10'000;
constexpr std::size_t kMaxLinkBytes = 4096;

// Each `{expression}` stands for any text. The server itself reads it more closely.
bool fits_template(std::string_view uri, std::string_view pattern) {
  for (bool is_first = true; !pattern.empty(); is_first = false) {
    const std::string_view literal = pattern.substr(0, pattern.find('{'));
    if (literal.size() == pattern.size()) return is_first ? uri == literal : uri.ends_with(literal);
    const std::size_t at = uri.find(literal);
    const std::size_t end = pattern.find('}', literal.size());
    if (at == uri.npos || (is_first && at != 0) || end == pattern.npos) return false;
    uri.remove_prefix(at + literal.size());
    pattern.remove_prefix(end + 1);
    if (pattern.empty()) return true;
  }
  return false;
}

}  // namespace

Json::Array Resources::list(const Call& call) {
  Json::Array listed;
  std::set<std::string> taken;
  for (const auto& [server, offer] : directory_.offerings(call.stop)) {
    for (Json& resource : Directory::list(*server, "resources/list", call.stop)) {
      const std::string uri(mcp::text_member(resource, "uri"));
      if (uri.empty() || !taken.insert(uri).second) continue;
      if (!directory_.may_allow(call, *server, "resources/read", Json::Object{{"uri", uri}})) {
        continue;
      }
      if (auto shown = gate::inspect_mcp(gate_, std::move(resource))) {
        listed.push_back(std::move(*shown));
      }
    }
  }
  return listed;
}

Json::Array Resources::list_templates(const Call& call) {
  Json::Array listed;
  for (const auto& [server, offer] : directory_.offerings(call.stop)) {
    if (!directory_.may_allow(call, *server, "resources/read")) continue;
    for (Json& item : Directory::list(*server, "resources/templates/list", call.stop)) {
      if (mcp::text_member(item, "uriTemplate").empty()) continue;
      if (auto shown = gate::inspect_mcp(gate_, std::move(item))) {
        listed.push_back(std::move(*shown));
      }
    }
  }
  return listed;
}

tools::McpServer* Resources::find(const std::string& uri, const std::stop_token& stop) {
  if (tools::McpServer* known = recall(uri)) return known;
  Lists fresh;
  std::vector<tools::McpServer*> with_resources;
  for (const auto& [server, offer] : directory_.offerings(stop)) {
    if (offer->capabilities.find("resources") == nullptr) continue;
    with_resources.push_back(server);
    for (const Json& resource : Directory::list(*server, "resources/list", stop)) {
      fresh.uris.emplace(mcp::text_member(resource, "uri"), server);
    }
    for (const Json& item : Directory::list(*server, "resources/templates/list", stop)) {
      fresh.templates.emplace_back(mcp::text_member(item, "uriTemplate"), server);
    }
  }
  std::unique_lock lock(mutex_);
  lists_ = std::move(fresh);
  lock.unlock();
  if (tools::McpServer* known = recall(uri)) return known;
  lock.lock();
  if (const auto linked = links_.find(uri); linked != links_.end()) return linked->second;
  return with_resources.size() == 1 ? with_resources.front() : nullptr;
}

tools::McpServer* Resources::recall(const std::string& uri) {
  const std::lock_guard lock(mutex_);
  if (const auto listed = lists_.uris.find(uri); listed != lists_.uris.end()) return listed->second;
  for (const auto& [pattern, server] : lists_.templates) {
    if (fits_template(uri, pattern)) return server;
  }
  return nullptr;
}

void Resources::note_links(tools::McpServer& server, const Json& result) {
  if (const Json& blocks = mcp::member(result, "content"); blocks.is_array()) {
    for (const Json& block : blocks.as_array())
      note_link(server, block);
  }
  if (const Json& messages = mcp::member(result, "messages"); messages.is_array()) {
    for (const Json& message : messages.as_array()) {
      note_link(server, mcp::member(message, "content"));
    }
  }
}

void Resources::note_link(tools::McpServer& server, const Json& block) {
  const Json& embedded = mcp::member(block, "resource");
  const std::string_view uri = mcp::text_member(embedded.is_null() ? block : embedded, "uri");
  if (uri.empty() || uri.size() > kMaxLinkBytes) return;
  const std::lock_guard lock(mutex_);
  if (links_.size() == kMaxLinks) links_.clear();
  links_.emplace(uri, &server);
}

void Resources::forget_lists() {
  const std::lock_guard lock(mutex_);
  lists_ = {};
}

}  // namespace mantlet::gateway
