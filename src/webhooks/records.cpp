#include "webhooks/records.h"

#include <algorithm>

#include "base/clock.h"
#include "gate/events.h"

namespace mantlet::webhooks {
namespace {

constexpr int kVersion = 1;
constexpr std::string_view kDeliveryPrefix = "webhook-delivery/";
constexpr std::int64_t kEndpointLifeMs = 7 * kDayMs;
constexpr std::int64_t kDeliveredLifeMs = kDayMs;
constexpr std::int64_t kFailedLifeMs = 14 * kDayMs;
// Those that end within one such span are removed together, in few writes.
constexpr std::int64_t kRemovalGrainMs = 60'000;
constexpr std::int64_t kLeastGrainsInLife = 10;

// Throws std::invalid_argument.
Json read_body(const store::Resource& resource) {
  Json body = Json::parse(resource.body);
  if (body.at("version") != kVersion) throw std::invalid_argument("its version is unknown");
  return body;
}

template <typename Whole = std::int64_t>
Whole whole(const Json& body, std::string_view key) {
  return static_cast<Whole>(body.at(key).as_number());
}

}  // namespace

std::optional<EndpointState> EndpointState::find(store::Reader& reader, const std::string& name) {
  const auto resource = reader.resource(kEndpointKind, name);
  if (!resource) return std::nullopt;
  try {
    const Json body = read_body(*resource);
    return EndpointState{.name = name,
                         .cursor = whole(body, "cursor"),
                         .paused_until = whole(body, "pausedUntil"),
                         .is_disabled = body.at("isDisabled").as_bool()};
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

void EndpointState::save(store::Transaction& transaction) const {
  const std::int64_t now = base::wall_time_ms();
  const Json body = Json::Object{{"version", kVersion},
                                 {"cursor", cursor},
                                 {"pausedUntil", paused_until},
                                 {"isDisabled", is_disabled}};
  transaction.put(store::Resource{.kind = std::string(kEndpointKind),
                                  .id = name,
                                  .created_at = now,
                                  .expires_at = now + kEndpointLifeMs,
                                  .body = body.dump()});
}

void enrol(store::Store& store, const std::vector<std::string>& names) {
  const auto new_ones = [&](store::Reader& reader) {
    std::vector<std::string> rest = names;
    std::erase_if(rest, [&](const std::string& name) {
      return reader.resource(kEndpointKind, name).has_value();
    });
    return rest;
  };
  bool has_new = false;
  store.read([&](store::Reader& reader) { has_new = !new_ones(reader).empty(); });
  if (!has_new) return;
  store.write(store::Durability::Power, [&](store::Transaction& transaction) {
    const auto last = transaction.last_audit_record();
    for (const std::string& name : new_ones(transaction)) {
      EndpointState{.name = name, .cursor = last ? last->sequence : 0}.save(transaction);
    }
  });
}

std::string delivery_kind(std::string_view endpoint) {
  return std::string(kDeliveryPrefix).append(endpoint);
}

Delivery Delivery::from_resource(const store::Resource& resource) {
  Delivery delivery{.id = resource.id,
                    .endpoint = resource.kind.substr(kDeliveryPrefix.size()),
                    .tenant = resource.tenant,
                    .status = resource.status,
                    .created_at = resource.created_at,
                    .due_at = resource.expires_at};
  try {
    const Json body = read_body(resource);
    delivery.type = body.at("type").as_string();
    delivery.subject = body.at("subject").as_object();
    delivery.claimant = body.at("claimant").as_string();
    delivery.attempts = whole(body, "attempts");
    delivery.retries = whole<std::size_t>(body, "retries");
    delivery.last_attempt_at = whole(body, "lastAttemptAt");
    delivery.last_status = whole<int>(body, "lastStatus");
    delivery.last_error = body.at("lastError").as_string();
    delivery.payload = body.at("payload").as_string();
  } catch (const std::invalid_argument& problem) {
    delivery.last_error = std::string("Its record is damaged: ") + problem.what();
  }
  return delivery;
}

std::optional<Delivery> Delivery::find(store::Reader& reader, std::string_view endpoint,
                                       std::string_view id) {
  return reader.resource(delivery_kind(endpoint), id).transform(from_resource);
}

store::Resource Delivery::to_resource() const {
  const Json body = Json::Object{
      {"version", kVersion},
      {"type", type},
      {"subject", subject},
      {"claimant", claimant},
      {"attempts", attempts},
      {"retries", retries},
      {"lastAttemptAt", last_attempt_at},
      {"lastStatus", last_status},
      {"lastError", last_error},
      {"payload", payload},
  };
  return {.kind = delivery_kind(endpoint),
          .id = id,
          .tenant = tenant,
          .status = status,
          .created_at = created_at,
          .expires_at = due_at,
          .body = body.dump()};
}

Json Delivery::to_json() const {
  Json::Object shown{{"id", id}, {"endpoint", endpoint}, {"type", type}, {"status", status}};
  shown.append_range(subject.as_object());
  if (!tenant.empty()) shown.emplace_back("tenantId", tenant);
  shown.emplace_back("attempts", attempts);
  shown.emplace_back("createdAt", base::to_timestamp(created_at));
  if (attempts > 0) shown.emplace_back("lastAttemptAt", base::to_timestamp(last_attempt_at));
  if (last_status != 0) shown.emplace_back("lastStatus", last_status);
  if (!last_error.empty()) shown.emplace_back("lastError", last_error);
  if (status == kPending) shown.emplace_back("nextAttemptAt", base::to_timestamp(due_at));
  return shown;
}

Json Delivery::to_event(std::string_view event_type) const {
  Json event = endpoint_event(event_type, endpoint);
  event.set("deliveryId", id);
  event.members().append_range(subject.as_object());
  if (!tenant.empty()) event.set("tenantId", tenant);
  event.set("attempts", attempts);
  if (!last_error.empty()) event.set("reason", last_error);
  return event;
}

void Delivery::finish(std::string_view final_status, std::int64_t now,
                      std::optional<base::Milliseconds> kept_for) {
  status = final_status;
  claimant.clear();
  const std::int64_t usual = status == kDelivered ? kDeliveredLifeMs : kFailedLifeMs;
  const std::int64_t life = kept_for ? kept_for->count() : usual;
  const std::int64_t grain = std::min(kRemovalGrainMs, life / kLeastGrainsInLife);
  due_at = ((now + life) / grain + 1) * grain;
}

Json endpoint_event(std::string_view type, std::string_view endpoint) {
  Json event = gate::action_event(type, Json::Object{}, {});
  event.set("endpoint", endpoint);
  return event;
}

}  // namespace mantlet::webhooks
