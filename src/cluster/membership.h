// The servers that share a PostgreSQL store. Each keeps one record alive, and whatever it owns
// names that record, so one renewal covers all its sandboxes and requests.

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "base/clock.h"
#include "store/store.h"

namespace mantlet::cluster {

inline constexpr const char* kReplicaKind = "replica";

struct Replica {
  // New for each start.
  std::string id;
  // Where the others reach it.
  std::string url;
};

// What was asked for lives in another replica, and nothing has been done about it here.
struct Elsewhere : std::runtime_error {
  explicit Elsewhere(Replica replica)
      : std::runtime_error("It is live on another replica."), owner(std::move(replica)) {}

  Replica owner;
};

// Absent once it has left or its record has lapsed. One that lapsed may only have stalled, and then
// returns under the same id: it must look whether it still owns what it did.
std::optional<Replica> find_replica(store::Reader& reader, const std::string& id);

// Those that `find_replica` would find.
std::vector<Replica> list_replicas(store::Reader& reader);

// This server's record. Safe to share between threads.
class Membership {
 public:
  // Joins. Throws store::Unavailable.
  Membership(std::shared_ptr<store::Store> store, std::string url, base::Milliseconds life);
  Membership(const Membership&) = delete;
  ~Membership() { leave(); }

  const Replica& self() const { return self_; }
  // How long the record outlasts its last renewal.
  base::Milliseconds life() const { return life_; }

  // False during an outage of the store and for a while after, when a lapsed lease says nothing of
  // its holder.
  bool trusts_leases() const;
  // Returns only if that replica is this one, or is gone. Throws Elsewhere if it is a member, and
  // Error if it is too early to tell.
  void defer_to(store::Reader& reader, const std::string& id) const;

  // For one thread, once the server owns nothing. If the store fails, the record lapses.
  void leave();

 private:
  void renew() const;
  void note_renewal();
  void keep_renewing(const std::stop_token& stop);

  const std::shared_ptr<store::Store> store_;
  const Replica self_;
  const base::Milliseconds life_;
  const std::int64_t joined_at_ = base::wall_time_ms();
  std::atomic<base::Instant> renewed_at_;
  std::atomic<base::Instant> distrusts_until_;
  std::jthread renewer_;
};

}  // namespace mantlet::cluster
