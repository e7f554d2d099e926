#include "tools/mcp/offer.h"

#include <algorithm>
#include <set>

#include "base/spelling.h"
#include "lockfile/facts.h"
#include "lockfile/inventory.h"

namespace mantlet::tools {
namespace {

constexpr std::size_t kMaxItems = 100'000;
constexpr std::size_t kMaxPages = 10'000;
constexpr base::Milliseconds kUnannouncedLife{30'000};

// Some simple servers declare nothing, and have tools.
bool may_list(const Greeting& greeting, std::string_view capability) {
  return greeting.offers(capability) ||
         (capability == "tools" && !greeting.offers("resources") && !greeting.offers("prompts"));
}

// Throws std::invalid_argument for a tool that cannot be offered.
McpTool describe_tool(Json definition, const Greeting& greeting, const McpSettings& settings,
                      const McpSite& site) {
  // A server does not get to say what the policy takes it for.
  if (definition.is_object()) definition.erase("capabilities");
  const Json entry = lockfile::describe_tool(document::Node::of(definition, "its definition"));
  McpTool tool{.name = entry.at("name").as_string()};
  if (tool.name.empty() || lockfile::is_mcp_method(tool.name)) {
    throw std::invalid_argument("a tool cannot have this name");
  }
  const McpEndpoint* endpoint = settings.endpoint();
  const std::string_view url = endpoint != nullptr ? endpoint->public_url : std::string_view();
  const Json* locked =
      site.lockfile ? site.lockfile->find_tool(settings.id, tool.name, url) : nullptr;
  tool.facts = lockfile::facts_of(entry, locked);
  tool.facts.set("namespace", settings.id);

  const Json& schema = entry.at("inputSchema");
  try {
    tool.mirrored = mcp::mirrored_arguments(schema);
  } catch (const std::invalid_argument&) {
    if (endpoint != nullptr && greeting.is_modern()) throw;
  }
  try {
    tool.input_schema.emplace(schema);
  } catch (const std::invalid_argument& problem) {
    site.log(settings.id, "The arguments of " + tool.name + " are not checked: " + problem.what());
  }
  tool.definition = std::move(definition);
  return tool;
}

bool was_greeted_so(const McpOffer& offer, const Greeting& greeting) {
  return offer.protocol_version == greeting.revision && offer.server_info == greeting.server_info &&
         offer.capabilities == greeting.capabilities && offer.instructions == greeting.instructions;
}

// A legacy server on HTTP announces on a stream that it may not offer, and that may break off.
bool may_change_unheard(const Greeting& greeting, const McpSettings& settings) {
  return !greeting.offers("tools", "listChanged") ||
         (settings.endpoint() != nullptr && !greeting.is_modern());
}

struct Pages {
  Json::Array items;
  base::Milliseconds time_to_live = kUnannouncedLife;
};

// An empty cursor is a cursor. But some servers end a list with one, and take it for none when they
// get it back, or answer with an empty page. They need not list in the same order twice.
bool adds_nothing(const Json::Array& earlier, const Json::Array& page, const Json& next_cursor) {
  return page.empty() ? next_cursor == "" : std::ranges::contains(earlier, page.front());
}

Pages read_pages(Session& session, const std::string& server_id, std::string_view method,
                 const std::stop_token& stop, base::Instant deadline) {
  const std::string_view capability = method.substr(0, method.find('/'));
  const std::string_view key = method.contains("templates") ? "resourceTemplates" : capability;
  Pages all;
  if (!may_list(session.greeting(), capability)) return all;

  std::set<std::string> cursors;
  Json params = Json::Object{};
  while (cursors.size() < kMaxPages && all.items.size() < kMaxItems) {
    const bool follows_empty_cursor = mcp::member(params, "cursor") == "";
    // Only the modern revision says in so many words that it must be taken.
    const bool may_be_over = follows_empty_cursor && !session.greeting().is_modern();
    Json page;
    try {
      page = session.request(method, params, stop, deadline);
    } catch (const mcp::Fault& fault) {
      if (fault.code == mcp::kMethodNotFound && cursors.empty()) return all;
      if (may_be_over) return all;
      throw;
    } catch (const Error& failure) {
      if (may_be_over && failure.code == kMcpRefused) return all;
      throw;
    }
    if (!mcp::member(page, key).is_array()) {
      if (may_be_over) return all;
      throw server_error(server_id, std::format("answered {} without `{}`.", method, key),
                         kMcpBadReply);
    }
    Json listed = page.take(key);
    const Json& cursor = mcp::member(page, "nextCursor");
    if (follows_empty_cursor && adds_nothing(all.items, listed.as_array(), cursor)) return all;
    std::ranges::move(listed.items(), std::back_inserter(all.items));
    if (const Json& ttl = mcp::member(page, "ttlMs"); ttl.is_number()) {
      const auto most = static_cast<double>(all.time_to_live.count());
      all.time_to_live =
          base::Milliseconds(static_cast<std::int64_t>(std::clamp(ttl.as_number(), 0.0, most)));
    }
    if (!cursor.is_string()) return all;
    if (!cursors.insert(cursor.as_string()).second) break;
    params.set("cursor", cursor);
  }
  throw server_error(server_id, std::format("gives pages of {} without end.", method),
                     kMcpBadReply);
}

}  // namespace

const McpTool* McpOffer::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(tools, name, {}, &McpTool::name);
  return found != tools.end() && found->name == name ? &*found : nullptr;
}

Json::Array list_all(Session& session, const std::string& server_id, std::string_view method,
                     const std::stop_token& stop) {
  return read_pages(session, server_id, method, stop, base::kNever).items;
}

std::shared_ptr<const McpOffer> OfferCache::current() const {
  const std::scoped_lock lock(mutex_);
  if (listed_at_ <= changed_at_) return nullptr;
  return {listing_, &listing_->offer};
}

std::shared_ptr<const McpOffer> OfferCache::last() const {
  const std::scoped_lock lock(mutex_);
  if (!listing_) return nullptr;
  return {listing_, &listing_->offer};
}

void OfferCache::invalidate() {
  const std::scoped_lock lock(mutex_);
  changed_at_ = ++clock_;
}

bool OfferCache::take_expiry(bool is_for_list) {
  const std::scoped_lock lock(mutex_);
  const base::Milliseconds life = is_for_list ? time_to_live_ : kUnannouncedLife;
  if (!may_change_unheard_ || base::now() < asked_at_ + life) return false;
  asked_at_ = base::now();
  return true;
}

std::shared_ptr<const McpOffer> OfferCache::refresh(Session& session, const std::stop_token& stop,
                                                    base::Instant deadline) {
  std::unique_lock lock(mutex_);
  const std::uint64_t began_at = ++clock_;
  std::shared_ptr<const Listing> listing = listing_;
  lock.unlock();

  auto [definitions, time_to_live] =
      read_pages(session, settings_.id, "tools/list", stop, deadline);
  if (!listing || listing->definitions != definitions ||
      !was_greeted_so(listing->offer, session.greeting())) {
    listing = describe(session.greeting(), std::move(definitions));
  }

  lock.lock();
  if (began_at > listed_at_) {
    listed_at_ = began_at;
    listing_ = listing;
    may_change_unheard_ = may_change_unheard(session.greeting(), settings_);
    asked_at_ = base::now();
    time_to_live_ = time_to_live;
  }
  return {listing, &listing->offer};
}

std::shared_ptr<const OfferCache::Listing> OfferCache::describe(const Greeting& greeting,
                                                                Json::Array definitions) const {
  McpOffer offer{.protocol_version = greeting.revision,
                 .server_info = greeting.server_info,
                 .capabilities = greeting.capabilities,
                 .instructions = greeting.instructions};
  std::multiset<std::string_view> names;
  for (const Json& definition : definitions) {
    names.insert(mcp::text_member(definition, "name"));
  }
  note_misspelt_tools({names.begin(), names.end()});
  for (const Json& definition : definitions) {
    const std::string_view name = mcp::text_member(definition, "name");
    if (std::ranges::contains(settings_.disabled_tools, name)) continue;
    try {
      // Either definition could be the one that answers.
      if (std::next(names.lower_bound(name)) != names.upper_bound(name)) {
        throw std::invalid_argument("two tools have this name");
      }
      offer.tools.push_back(describe_tool(definition, greeting, settings_, site_));
    } catch (const std::invalid_argument& problem) {
      site_.log(settings_.id, std::format("The tool \"{}\" is left out: {}", name, problem.what()));
    }
  }
  std::ranges::sort(offer.tools, {}, &McpTool::name);
  return std::make_shared<const Listing>(std::move(definitions), std::move(offer));
}

void OfferCache::note_misspelt_tools(const std::vector<std::string_view>& names) const {
  for (const std::string& name : settings_.disabled_tools) {
    if (names.empty() || std::ranges::binary_search(names, name)) continue;
    site_.log(
        settings_.id,
        std::format(R"(`disabledTools` has "{}", which it does not offer. Did you mean "{}"?)",
                    name, base::nearest_word(name, names)));
  }
  // A name that is far from all of these is taken to be another server's.
  for (const std::string& name : site_.names_in_policy) {
    if (std::ranges::binary_search(names, name)) continue;
    const auto meant = std::ranges::find_if(names, std::bind_front(base::is_close, name));
    if (meant == names.end()) continue;
    site_.log(settings_.id,
              std::format(R"(The policy names "{}", which it does not offer. Did you mean "{}"?)",
                          name, *meant));
  }
}

}  // namespace mantlet::tools
