// One request, as the Standard Webhooks specification has it.

#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <string_view>

#include "net/client.h"
#include "webhooks/endpoint.h"

namespace mantlet::webhooks {

struct Attempt {
  enum class Outcome {
    Delivered,
    Failed,
    // The endpoint wants no more.
    Gone,
    // The server is stopping, which is no fault of the endpoint's.
    Interrupted,
  };

  std::string delivery_id;
  Outcome outcome = Outcome::Failed;
  // 0 if no reply came.
  int status = 0;
  // It may name the endpoint's origin, but no more of its URL, and nothing of the reply's text.
  std::string error;
  // What a Retry-After asked for.
  base::Milliseconds pause{0};
};

// It blocks, and never throws.
Attempt send(net::Client& client, const Endpoint& endpoint, const std::string& delivery_id,
             const std::string& payload, const std::stop_token& stop);

// The value of `webhook-signature`.
std::string sign(const std::vector<std::string>& keys, std::string_view id,
                 std::string_view timestamp, std::string_view payload);

}  // namespace mantlet::webhooks
