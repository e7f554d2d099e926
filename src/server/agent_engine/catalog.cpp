#include "server/agent_engine/catalog.h"

#include <cstring>
#include <format>

#include "base/crypto.h"
#include "server/agent_engine/errors.h"

namespace mantlet::server::agent_engine {
namespace {

using store::Durability;
using store::Transaction;

constexpr int kVersion = 1;
constexpr std::string_view kStoredPrefix = "agent-engine/";
constexpr std::int64_t kOperationLifeMs = 24LL * 60 * 60 * 1000;
// More than one, so that clearing away outruns adding.
constexpr std::size_t kReviewsForEachAddition = 8;

std::string stored_name(std::string_view name) {
  return std::format("{}{}", kStoredPrefix, name);
}

std::string_view id_in(std::string_view name) {
  return name.substr(name.rfind('/') + 1);
}

Json read_body(std::string_view text, std::string_view name) try {
  Json body = Json::parse(text);
  if (body.at("version") != kVersion) throw std::invalid_argument("a later Mantlet wrote it");
  return body;
} catch (const std::invalid_argument& problem) {
  throw store::Unavailable(std::format("The stored {} cannot be read: {}", name, problem.what()));
}

std::string body_of(const Entry& entry) {
  return Json(Json::Object{{"version", kVersion}, {"fields", entry.fields}}).dump();
}

Entry entry_of(const Collection& collection, const store::Resource& resource) {
  Entry entry{.collection = &collection,
              .parent = resource.name,
              .id = resource.id,
              .tenant = resource.tenant,
              .position = resource.position};
  entry.fields = read_body(resource.body, entry.name()).take("fields");
  return entry;
}

Error not_found(const Collection& collection, std::string_view name) {
  return Error(std::format("There is no {} {}.", collection.type, name),
               collection.native_kind != nullptr ? sandbox::kNotFound : kEngineNotFound);
}

// An entry's `expires_at` is only when to look again whether its native record is still there.
void review(Transaction& transaction, const Collection& collection, store::Resource resource) {
  const auto native = transaction.resource(collection.native_kind, resource.id);
  if (!native) return transaction.erase_resource(resource.kind, resource.id);
  resource.expires_at = native->expires_at;
  transaction.put(resource);
}

}  // namespace

std::string new_id() {
  std::uint64_t random = 0;
  std::memcpy(&random, base::random_bytes(sizeof random).data(), sizeof random);
  // Google's fit a signed 64-bit integer.
  return std::to_string(random >> 1);
}

std::string Entry::name() const {
  return std::format("{}/{}/{}", parent, collection->name, id);
}

Entry Catalog::find(const api::Caller& caller, const Collection& collection,
                    std::string_view name) const {
  std::optional<store::Resource> resource;
  store_.read([&](store::Reader& reader) {
    resource = reader.resource(stored_name(collection.name), id_in(name));
  });
  if (!resource || !caller.sees(resource->tenant)) throw not_found(collection, name);
  Entry entry = entry_of(collection, *resource);
  if (entry.name() != name) throw not_found(collection, name);
  return entry;
}

std::vector<Entry> Catalog::some(const Collection& collection, const std::string& parent,
                                 const std::optional<std::string>& tenant,
                                 std::optional<std::int64_t> after) const {
  const store::ResourceQuery query{.kind = stored_name(collection.name),
                                   .tenant = tenant,
                                   .name = parent,
                                   .after_position = after};
  std::vector<Entry> entries;
  store_.read([&](store::Reader& reader) {
    for (const store::Resource& resource : reader.resources(query)) {
      entries.push_back(entry_of(collection, resource));
    }
  });
  return entries;
}

void Catalog::add(const Entry& entry) const {
  const Collection& collection = *entry.collection;
  const store::Resource resource{.kind = stored_name(collection.name),
                                 .id = entry.id,
                                 .tenant = entry.tenant,
                                 .name = entry.parent,
                                 .created_at = base::wall_time_ms(),
                                 .body = body_of(entry)};
  // A sandbox's first save syncs its entry too.
  const Durability durability =
      &collection == &kSandboxes ? Durability::Process : Durability::Power;
  store_.write(durability, [&](Transaction& transaction) {
    if (collection.native_kind == nullptr) return transaction.put(resource);
    if (!transaction.resource(stored_name(kEngines.name), id_in(entry.parent))) {
      throw not_found(kEngines, entry.parent);
    }
    const store::ResourceQuery due{
        .kind = resource.kind, .expires_by = resource.created_at, .limit = kReviewsForEachAddition};
    for (store::Resource& other : transaction.resources(due)) {
      review(transaction, collection, std::move(other));
    }
    review(transaction, collection, resource);
  });
}

Entry Catalog::update(const Entry& entry, const std::function<void(Json&)>& change) const {
  const Collection& collection = *entry.collection;
  Entry changed;
  store_.write(Durability::Process, [&](Transaction& transaction) {
    auto resource = transaction.resource(stored_name(collection.name), entry.id);
    if (!resource) throw not_found(collection, entry.name());
    changed = entry_of(collection, *resource);
    change(changed.fields);
    resource->body = body_of(changed);
    transaction.put(*resource);
  });
  return changed;
}

bool Catalog::erase(const Entry& entry) const {
  bool has_entries = false;
  store_.write(Durability::Process, [&](Transaction& transaction) {
    const auto holds = [&](const Collection& held) {
      const store::ResourceQuery any{
          .kind = stored_name(held.name), .name = entry.name(), .limit = 1};
      return !transaction.resources(any).empty();
    };
    has_entries = holds(kSandboxes) || holds(kSnapshots);
    if (!has_entries) transaction.erase_resource(stored_name(entry.collection->name), entry.id);
  });
  return !has_entries;
}

Json Catalog::finish_operation(const Entry& entry, const std::optional<Json>& view) const {
  const std::string type =
      view ? std::format("google.cloud.aiplatform.v1beta1.{}", entry.collection->type)
           : "google.protobuf.Empty";
  Json response = view.value_or(Json::Object{});
  response.set("@type", "type.googleapis.com/" + type);
  const std::string engine = entry.collection == &kEngines ? entry.name() : entry.parent;
  const std::string name = std::format("{}/operations/{}", engine, new_id());
  Json operation = Json::Object{{"name", name}, {"done", true}, {"response", std::move(response)}};

  const Json body =
      Json::Object{{"version", kVersion}, {"tenant", entry.tenant}, {"operation", operation}};
  const std::int64_t now = base::wall_time_ms();
  store_.write(Durability::Process, [&](Transaction& transaction) {
    // The store clears expired cells away only once a read has told it the time.
    transaction.cell(stored_name(name), now);
    transaction.put_cell(stored_name(name), body.dump(), now + kOperationLifeMs);
  });
  return operation;
}

Json Catalog::operation(const api::Caller& caller, const std::string& name) const {
  std::optional<std::string> text;
  store_.read(
      [&](store::Reader& reader) { text = reader.cell(stored_name(name), base::wall_time_ms()); });
  if (text) {
    Json body = read_body(*text, name);
    if (caller.sees(body.at("tenant").as_string())) return body.take("operation");
  }
  throw Error("There is no operation " + name + ". Each is kept for a day.", kOperationNotFound);
}

}  // namespace mantlet::server::agent_engine
