// A server's webhooks:
//
//   audit log ──► Follower ──► an endpoint's Queue, in the store ──► its Courier ──► the endpoint

#pragma once

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "webhooks/courier.h"
#include "webhooks/follower.h"

namespace mantlet::webhooks {

// Safe to share between threads. It works until it is destroyed, and outlasts failures of the
// store.
class Service {
 public:
  // `journal` must outlive it. `secrets` are redacted from values.
  Service(std::vector<Endpoint> endpoints, const gate::Journal& journal,
          const std::vector<std::string>& secrets, Observers observers);
  ~Service();

  // Whether something is being sent, or will be within a minute. Throws store::Unavailable.
  bool is_at_work() const;

  // For when deliveries have been made due from outside.
  void wake();

 private:
  void work(const std::stop_token& stop);
  void start();
  void keep_house();

  const std::vector<Endpoint> endpoints_;
  std::vector<std::string> names_;
  const gate::Journal& journal_;
  const Observers observers_;
  Follower follower_;
  bool has_started_ = false;
  // One for each endpoint.
  std::vector<std::unique_ptr<Courier>> couriers_;
  std::jthread thread_;
};

}  // namespace mantlet::webhooks
