#include "webhooks/attempt.h"

#include <format>

#include "base/base64.h"
#include "base/crypto.h"
#include "net/retry_after.h"

namespace mantlet::webhooks {
namespace {

using enum Attempt::Outcome;

constexpr int kGoneStatus = 410;

net::Request signed_request(const Endpoint& endpoint, const std::string& id,
                            const std::string& payload) {
  const std::string timestamp = std::to_string(base::wall_time_ms() / 1000);
  net::Request request{.method = "POST",
                       .url = endpoint.url,
                       .headers = endpoint.headers,
                       .body = payload,
                       .deadline = base::now() + endpoint.timeout,
                       .follows_redirects = false};
  request.headers.emplace_back("Content-Type", "application/json");
  request.headers.emplace_back("webhook-id", id);
  request.headers.emplace_back("webhook-timestamp", timestamp);
  request.headers.emplace_back("webhook-signature", sign(endpoint.keys, id, timestamp, payload));
  return request;
}

void judge(const net::Reply& reply, Attempt& attempt) {
  attempt.status = reply.status;
  if (reply.status / 100 == 2) {
    attempt.outcome = Delivered;
    return;
  }
  attempt.outcome = reply.status == kGoneStatus ? Gone : Failed;
  attempt.error = std::format("The endpoint answered {}.", reply.status);
  if (reply.status / 100 == 3) attempt.error += " No redirect is followed, so change the URL.";
  attempt.pause =
      net::read_retry_after(reply.header("Retry-After").value_or(""), base::wall_time_ms());
}

}  // namespace

Attempt send(net::Client& client, const Endpoint& endpoint, const std::string& delivery_id,
             const std::string& payload, const std::stop_token& stop) {
  Attempt attempt{.delivery_id = delivery_id};
  const auto skip_body = [](const net::Reply&, std::string_view) { return false; };
  try {
    judge(client.stream(signed_request(endpoint, delivery_id, payload), skip_body, stop), attempt);
  } catch (const std::exception& failure) {
    attempt.outcome = stop.stop_requested() ? Interrupted : Failed;
    attempt.error = failure.what();
  }
  return attempt;
}

std::string sign(const std::vector<std::string>& keys, std::string_view id,
                 std::string_view timestamp, std::string_view payload) {
  const std::string content = std::format("{}.{}.{}", id, timestamp, payload);
  std::string signatures;
  for (const std::string& key : keys) {
    if (!signatures.empty()) signatures += ' ';
    signatures += "v1," + base::to_base64(base::hmac_sha256(key, content), base::Base64::Standard);
  }
  return signatures;
}

}  // namespace mantlet::webhooks
