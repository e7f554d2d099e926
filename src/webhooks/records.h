// What the store keeps for webhooks, as docs/formats.md describes it. INVARIANT: no secret, URL or
// header is among it.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "mantlet/json.h"
#include "store/store.h"

namespace mantlet::webhooks {

inline constexpr std::string_view kEndpointKind = "webhook-endpoint";
inline constexpr std::int64_t kDayMs = 24 * 60 * 60 * 1000;

// How far an endpoint has come, and what it has asked for.
struct EndpointState {
  // One that is damaged counts as absent, so that it holds up no other.
  static std::optional<EndpointState> find(store::Reader& reader, const std::string& name);
  // Also renews its record, which expires once no server has had the endpoint for a week.
  void save(store::Transaction& transaction) const;

  std::string name;
  // The sequence of the last audit entry that has been turned into deliveries.
  std::int64_t cursor = 0;
  // By a Retry-After.
  std::int64_t paused_until = 0;
  // By a 410.
  bool is_disabled = false;
};

// Starts those that are new at the end of the audit log. It writes nothing if none is.
void enrol(store::Store& store, const std::vector<std::string>& names);

// Each endpoint's deliveries are a kind of their own, so that one's backlog is in no other's way.
std::string delivery_kind(std::string_view endpoint);

struct Delivery {
  static constexpr std::string_view kPending = "pending";
  static constexpr std::string_view kDelivered = "delivered";
  static constexpr std::string_view kFailed = "failed";
  static constexpr std::array kStatuses{kPending, kDelivered, kFailed};

  // One that is damaged has no `payload`.
  static Delivery from_resource(const store::Resource& resource);
  static std::optional<Delivery> find(store::Reader& reader, std::string_view endpoint,
                                      std::string_view id);
  store::Resource to_resource() const;

  // What an operator is shown.
  Json to_json() const;
  // For the audit log.
  Json to_event(std::string_view event_type) const;

  // Sets the time at which it is removed, too.
  void finish(std::string_view final_status, std::int64_t now,
              std::optional<base::Milliseconds> kept_for);

  std::string id;
  std::string endpoint;
  std::string tenant;
  std::string status{kPending};
  std::int64_t created_at = 0;
  // When it is next tried, its claim lapses, or it is removed. So one index orders all the work.
  std::int64_t due_at = 0;

  std::string type;
  // Its `approvalId`, `runId` and `sandboxId`, as far as it has them.
  Json subject = Json::Object{};
  // The very bytes that are signed and sent.
  std::string payload;

  // Who is sending it, if anyone is.
  std::string claimant;
  std::int64_t attempts = 0;
  // How much of the endpoint's schedule it has used.
  std::size_t retries = 0;
  std::int64_t last_attempt_at = 0;
  // 0 if no reply came.
  int last_status = 0;
  std::string last_error;
};

// An audit event about a whole endpoint.
Json endpoint_event(std::string_view type, std::string_view endpoint);

}  // namespace mantlet::webhooks
