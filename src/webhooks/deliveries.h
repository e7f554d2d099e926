// What an operator does with the deliveries of all the store's endpoints.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gate/journal.h"
#include "webhooks/observers.h"

namespace mantlet::webhooks {

// Its functions block, and throw Error or store::Unavailable. An empty `endpoint` selects all.
class Deliveries {
 public:
  struct Query {
    std::string endpoint;
    std::string status;
    std::size_t page_size = 100;
    // Throws std::invalid_argument unless it is empty, or an earlier page gave it.
    std::string page_token;
  };

  explicit Deliveries(const gate::Journal& journal) : journal_(journal) {}

  // {items, nextPageToken?}, newest first.
  Json list(const Query& query) const;

  // These start the schedule anew, under the same id, and end the endpoint's pause or disablement.
  Json retry(const std::string& id) const;
  // Returns how many there were.
  std::size_t retry_failed(const std::string& endpoint) const;

  // Erases the endpoints whose records have expired, with their deliveries, but for those `kept`.
  void remove_retired(const std::vector<std::string>& kept, std::int64_t now, const Log& log) const;

 private:
  std::vector<std::string> select(const std::string& endpoint) const;
  std::size_t retry_failed_of(const std::string& endpoint) const;

  const gate::Journal& journal_;
};

}  // namespace mantlet::webhooks
