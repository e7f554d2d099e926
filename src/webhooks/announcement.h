// What an entry of the audit log means to a webhook.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "output/filter.h"
#include "store/store.h"
#include "webhooks/endpoint.h"
#include "webhooks/records.h"

namespace mantlet::webhooks {

// The size that the specification advises.
inline constexpr std::size_t kMaxPayloadBytes = 20'000;

class Announcement {
 public:
  // Nothing if the entry is of another kind. It looks up the approval and the run that the entry
  // names, and says less if they are gone. Throws store::Unavailable.
  static std::optional<Announcement> of(const store::AuditRecord& record, store::Store& store);

  bool is_wanted_by(const Endpoint& endpoint) const { return endpoint.wants(type_, tenant_); }

  // `redactor` takes the secrets out of values, if the endpoint gets those.
  Delivery delivery_for(const Endpoint& endpoint, const output::Filter& redactor) const;

 private:
  void add_approval(const Json& entry, store::Store& store);
  void add_finish(const Json& entry);
  void add_run(const std::string& id, store::Store& store);

  std::string_view type_;
  std::string timestamp_;
  std::string tenant_;
  // The entry's seal, which no other entry has.
  std::string seal_;
  Json subject_ = Json::Object{};
  // In the order in which they get room in a payload.
  Json data_ = Json::Object{};
  Json values_ = Json::Object{};
};

}  // namespace mantlet::webhooks
