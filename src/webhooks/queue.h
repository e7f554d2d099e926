// One endpoint's deliveries in the store, which several servers may work on at once:
//
//   pending → claimed → delivered, failed, or pending again → removed
//
// A claim only moves a delivery's due time on. So if its server dies, the delivery is soon due
// again, and nothing has to be recovered.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gate/journal.h"
#include "webhooks/attempt.h"
#include "webhooks/observers.h"
#include "webhooks/records.h"

namespace mantlet::webhooks {

inline constexpr base::Milliseconds kClaimTime{6000};

// Its functions block, and throw store::Unavailable. What it is given must outlive it.
class Queue {
 public:
  // All that a courier has to say, for one transaction.
  struct Turn {
    std::vector<Attempt> attempts;
    // The ids of the deliveries whose claims are to be renewed.
    std::vector<std::string> in_flight;
    // How many more it can send.
    std::size_t room = 0;
  };

  Queue(const Endpoint& endpoint, const gate::Journal& journal, const Observers& observers);

  // When there is next something to send or to remove, or store::kForever.
  std::int64_t next_due() const;
  bool has_pending_by(std::int64_t time) const;

  // Returns the deliveries that it has claimed.
  std::vector<Delivery> take(const Turn& turn, std::int64_t now) const;

 private:
  class Change;

  std::int64_t first_due(const store::ResourceQuery& query) const;
  store::ResourceQuery soonest(std::size_t limit) const;

  const Endpoint& endpoint_;
  const gate::Journal& journal_;
  const Observers& observers_;
  std::string claimant_;
};

}  // namespace mantlet::webhooks
