// Turns the audit log into deliveries. The log is the outbox: any process writes an entry in the
// transaction of the change that it records.
//
// INVARIANT: a cursor passes an entry only in the transaction that stores that entry's delivery. So
// whoever moves it, and wherever a crash falls, each is stored once.

#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "output/filter.h"
#include "webhooks/endpoint.h"
#include "webhooks/observers.h"
#include "webhooks/records.h"

namespace mantlet::webhooks {

// Its functions block, and throw store::Unavailable. What it is given must outlive it.
class Follower {
 public:
  struct Progress {
    // The positions in `endpoints` of those that may have new deliveries.
    std::vector<std::size_t> served;
    bool has_more = false;
  };

  // `secrets` are redacted from values.
  Follower(const std::vector<Endpoint>& endpoints, store::Store& store,
           const std::vector<std::string>& secrets, Log log);

  // Reads a page of the log. A page with nothing to announce seldom costs a write, since reading
  // it again after a crash does no harm.
  Progress advance();

  // Stores the cursors, and so renews the endpoints' records.
  void save();

  // Safe to call from another thread.
  bool is_behind() const;

 private:
  struct Find {
    std::int64_t sequence;
    std::size_t endpoint;
    store::Resource delivery;
  };

  void catch_up(store::Reader& reader);
  std::vector<store::AuditRecord> next_page();
  std::vector<Find> search(const std::vector<store::AuditRecord>& page) const;
  void commit(const std::vector<Find>& finds, std::int64_t reached);

  const std::vector<Endpoint>& endpoints_;
  store::Store& store_;
  output::Filter redactor_;
  Log log_;
  // Every delivery up to this entry is in the store, though the cursors may lag.
  std::atomic<std::int64_t> seen_ = 0;
  std::int64_t saved_ = 0;
  base::Instant saved_at_ = base::now();
};

}  // namespace mantlet::webhooks
