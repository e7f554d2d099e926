// How replicas know each other: by MACs under a key that comes from the installation's own.

#pragma once

#include <string>
#include <string_view>

#include "gate/journal.h"
#include "server/exchange.h"

namespace mantlet::server {

inline constexpr std::string_view kMarkHeader = "Mantlet-Forwarded";
inline constexpr std::string_view kProofHeader = "Mantlet-Proof";
// Its query is a nonce.
inline constexpr std::string_view kGreetingPath = "/replica";

enum class Sender {
  Client,
  Replica,
  // For the holder of an admin token that is not in the store, and counts only at that replica.
  ReplicaForAdministrator,
};

class PeerMarks {
 public:
  // `certificate` is the digest of this replica's, or empty without TLS.
  PeerMarks(const gate::Journal& journal, std::string own_id, std::string certificate);

  // The value of kMarkHeader, which is good only for that replica, method and target.
  std::string mark(Sender sender, std::string_view replica_id, std::string_view method,
                   std::string_view target) const;
  // Throws Error if it has a mark that is not for this replica and request.
  Sender sender_of(const Exchange& exchange) const;

  // What that replica answers to a greeting. It covers the certificate that the connection showed,
  // so TLS needs no authority, and no name in the certificate.
  std::string proof(std::string_view replica_id, std::string_view target,
                    std::string_view certificate) const;
  // Returns false, and does nothing, unless it is another replica's greeting.
  bool answer_greeting(Exchange& exchange) const;

 private:
  bool is_from(Sender sender, const Exchange& exchange) const;

  std::string key_;
  std::string own_id_;
  std::string certificate_;
};

}  // namespace mantlet::server
