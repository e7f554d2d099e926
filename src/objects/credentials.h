#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>

#include "net/client.h"
#include "objects/failure.h"
#include "objects/settings.h"

namespace mantlet::objects {

// Gives the credentials of the settings, or else those of their role, which it renews as they are
// used. It asks nobody else, such as a metadata service. Safe to share between threads.
class CredentialSource {
 public:
  explicit CredentialSource(const Settings& settings)
      : fixed_(settings.credentials), identity_(settings.identity) {}

  // It waits for a renewal only if the last ones have expired. Throws Unavailable.
  Credentials get(const std::stop_token& stop);
  // The service has called them expired.
  void renew_soon();

 private:
  void renew(const std::stop_token& stop);
  void assume_role(const std::stop_token& stop);

  const Credentials fixed_;
  const WebIdentity identity_;
  net::Client client_;

  std::mutex mutex_;
  std::condition_variable_any renewed_;
  bool is_renewing_ = false;
  Credentials assumed_;
  std::int64_t expires_at_ = 0;
  std::int64_t renew_at_ = 0;
  std::optional<Unavailable> last_failure_;
  std::jthread renewer_;
};

}  // namespace mantlet::objects
