// Connections to other replicas. Each use begins with a greeting, which only the replica itself can
// answer. So a client's token reaches no other process, and a replica that is frozen, dead or
// stopping is found out while the request can still go elsewhere.

#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "cluster/membership.h"
#include "net/connection.h"
#include "server/peer_marks.h"

namespace mantlet::server {

// The request has had no effect at that replica.
struct Undelivered : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The replica has answered that it no longer has what was asked for.
struct Misdirected : Undelivered {
  Misdirected() : Undelivered("it has given up what was asked for") {}
};

// Safe to share between threads.
class PeerLinks {
 public:
  using Link = std::unique_ptr<net::Connection>;

  explicit PeerLinks(const PeerMarks& marks) : marks_(marks) {}

  // The replica will take one request on it, even if it begins to stop. Throws Undelivered.
  Link open(const cluster::Replica& replica, const std::stop_token& stop);
  // For one whose last reply has been read to its end.
  void keep(const cluster::Replica& replica, Link link);

 private:
  struct Idle {
    std::string replica_id;
    base::Instant since;
    Link link;
  };

  Link take_idle(const std::string& replica_id);
  void greet(net::Connection& link, const std::string& replica_id, const net::Url& url,
             const net::Patience& patience) const;

  const PeerMarks& marks_;
  std::mutex mutex_;
  // The oldest comes first.
  std::vector<Idle> idle_;
};

}  // namespace mantlet::server
