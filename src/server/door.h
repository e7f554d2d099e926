// Who gets in. Its functions throw Error.

#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "api/tokens.h"
#include "server/router.h"

namespace mantlet::server {

struct DoorRules {
  // Whether a request's Host must be a loopback name, or one of `hosts`.
  bool checks_host = true;
  std::vector<std::string> hosts;
  std::optional<std::string> admin_token;
  // In progress at once. A token without a cap of its own may have half of them.
  std::uint32_t max_requests = 0;
  // The configuration's.
  Json context;
};

// Safe to share between threads.
class Door {
 public:
  // One request's place among those in progress.
  class Place {
   public:
    Place(Door& door, const api::Caller& caller);
    Place(const Place&) = delete;
    ~Place();

   private:
    Door& door_;
    std::string token_id_;
  };

  Door(DoorRules rules, const gate::Journal& journal);

  // Keeps out the web pages that a browser on this machine has open.
  void check_host_and_origin(const Exchange& exchange) const;
  api::Caller identify(const Exchange& exchange, const Dialect& dialect) const;

 private:
  DoorRules rules_;
  api::Tokens tokens_;
  std::mutex mutex_;
  std::uint32_t in_progress_ = 0;
  std::map<std::string, std::uint32_t> in_progress_by_token_;
};

}  // namespace mantlet::server
