#include "cluster/membership.h"

#include <functional>
#include <ranges>

#include "base/crypto.h"
#include "base/pause.h"
#include "base/text.h"
#include "mantlet/error.h"
#include "mantlet/json.h"
#include "store/failures.h"

namespace mantlet::cluster {
namespace {

constexpr int kFormatVersion = 1;
// So that two renewals may fail.
constexpr int kRenewalsInLife = 4;
constexpr base::Milliseconds kRetryPause{250};
constexpr std::size_t kMaxReplicas = 1000;

Replica to_replica(const store::Resource& record) {
  return {record.id, Json::parse(record.body).at("url").as_string()};
}

void erase_lapsed(store::Transaction& transaction) {
  const store::ResourceQuery lapsed{.kind = kReplicaKind, .expires_by = base::wall_time_ms()};
  for (const store::Resource& record : transaction.resources(lapsed)) {
    transaction.erase_resource(kReplicaKind, record.id);
  }
}

}  // namespace

std::optional<Replica> find_replica(store::Reader& reader, const std::string& id) {
  const auto record = reader.resource(kReplicaKind, id);
  if (!record || record->expires_at <= base::wall_time_ms()) return std::nullopt;
  return to_replica(*record);
}

std::vector<Replica> list_replicas(store::Reader& reader) {
  const auto records = reader.resources(
      {.kind = kReplicaKind, .expires_after = base::wall_time_ms(), .limit = kMaxReplicas});
  return std::ranges::to<std::vector>(records | std::views::transform(to_replica));
}

Membership::Membership(std::shared_ptr<store::Store> store, std::string url,
                       base::Milliseconds life)
    : store_(std::move(store)),
      self_{base::to_hex(base::random_bytes(8)), std::move(url)},
      life_(life) {
  store_->write(store::Durability::Process, [this](store::Transaction& transaction) {
    erase_lapsed(transaction);
    renew();
  });
  // A server that had to wait for the store starts at the end of an outage.
  if (store::failures == 0) renewed_at_ = base::now();
  note_renewal();
  renewer_ = std::jthread(std::bind_front(&Membership::keep_renewing, this));
}

// A lease is renewed four times in its life, so it survives a gap of half of that, and half is
// enough for its holder to renew it.
bool Membership::trusts_leases() const {
  const base::Instant now = base::now();
  return now - renewed_at_.load() <= life_ / 2 && now >= distrusts_until_.load();
}

void Membership::note_renewal() {
  const base::Instant now = base::now();
  if (now - renewed_at_.load() > life_ / 2) distrusts_until_ = now + life_ / 2;
  renewed_at_ = now;
}

void Membership::defer_to(store::Reader& reader, const std::string& id) const {
  if (id == self_.id) return;
  if (auto replica = find_replica(reader, id)) throw Elsewhere(std::move(*replica));
  if (trusts_leases()) return;
  throw Error(
      "The store has only just come back, and the replica that must answer this may follow. Try "
      "again in a few seconds.",
      "store.unavailable");
}

void Membership::leave() try {
  if (!renewer_.joinable()) return;
  renewer_ = {};
  store_->write(store::Durability::Process, [this](store::Transaction& transaction) {
    transaction.erase_resource(kReplicaKind, self_.id);
  });
} catch (const store::Unavailable&) {  // NOLINT(bugprone-empty-catch): see the header.
}

void Membership::renew() const {
  const Json body = Json::Object{{"version", kFormatVersion}, {"url", self_.url}};
  store_->write(store::Durability::Process, [&](store::Transaction& transaction) {
    transaction.put(store::Resource{.kind = kReplicaKind,
                                    .id = self_.id,
                                    .created_at = joined_at_,
                                    .expires_at = base::wall_time_ms() + life_.count(),
                                    .body = body.dump()});
  });
}

void Membership::keep_renewing(const std::stop_token& stop) {
  base::Milliseconds wait = life_ / kRenewalsInLife;
  while (base::pause(wait, stop)) {
    try {
      renew();
      note_renewal();
      wait = life_ / kRenewalsInLife;
    } catch (const store::Unavailable&) {
      wait = kRetryPause;
    }
  }
}

}  // namespace mantlet::cluster
