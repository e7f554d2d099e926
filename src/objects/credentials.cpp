#include "objects/credentials.h"

#include <algorithm>
#include <functional>
#include <system_error>

#include "base/text_file.h"
#include "objects/exchange.h"
#include "objects/xml.h"

namespace mantlet::objects {
namespace {

constexpr std::size_t kMaxTokenBytes = 64 << 10;
// After a renewal has failed.
constexpr std::int64_t kLeastRestMs = 1000;
constexpr std::int64_t kLongestRestMs = 60'000;

// It is read each time, since Kubernetes replaces it.
std::string read_token(const std::string& path) try {
  const std::string contents = base::read_at_most(path, kMaxTokenBytes);
  std::string token = trimmed(contents);
  if (token.empty() || contents.size() > kMaxTokenBytes) {
    throw Unavailable("AWS_WEB_IDENTITY_TOKEN_FILE holds no token");
  }
  return token;
} catch (const std::system_error& failure) {
  throw Unavailable("AWS_WEB_IDENTITY_TOKEN_FILE cannot be read (" + failure.code().message() +
                    ")");
}

net::Request role_request(const WebIdentity& identity) {
  return {.method = "POST",
          .url = identity.service.text(),
          .headers = {{"content-type", "application/x-www-form-urlencoded"}},
          .body = net::to_query({{"Action", "AssumeRoleWithWebIdentity"},
                                 {"Version", "2011-06-15"},
                                 {"RoleArn", identity.role_arn},
                                 {"RoleSessionName", identity.session_name},
                                 {"WebIdentityToken", read_token(identity.token_file)}})};
}

}  // namespace

Credentials CredentialSource::get(const std::stop_token& stop) {
  if (!fixed_.key_id.empty() && !fixed_.secret.empty()) return fixed_;
  if (identity_.token_file.empty() || identity_.role_arn.empty()) {
    throw Unavailable(
        "Mantlet has no credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
        "AWS_WEB_IDENTITY_TOKEN_FILE and AWS_ROLE_ARN");
  }

  std::unique_lock lock(mutex_);
  if (!is_renewing_ && base::wall_time_ms() >= renew_at_) {
    renewer_ = std::jthread(std::bind_front(&CredentialSource::renew, this));
    is_renewing_ = true;
  }
  if (base::wall_time_ms() < expires_at_) return assumed_;
  if (!renewed_.wait(lock, stop, [&] { return !is_renewing_; })) {
    throw Unavailable("the wait for the token service was given up");
  }
  if (last_failure_) throw Unavailable(*last_failure_);
  return assumed_;
}

void CredentialSource::renew_soon() {
  const std::lock_guard lock(mutex_);
  renew_at_ = expires_at_ = 0;
}

void CredentialSource::renew(const std::stop_token& stop) {
  std::optional<Unavailable> failure;
  try {
    assume_role(stop);
  } catch (const Unavailable& refusal) {
    failure = refusal;
  } catch (const std::exception&) {
    failure.emplace("the token service could not be asked");
  }
  const std::lock_guard lock(mutex_);
  const std::int64_t now = base::wall_time_ms();
  const std::int64_t half_left = (expires_at_ - now) / 2;
  renew_at_ = now + (failure ? std::clamp(half_left, kLeastRestMs, kLongestRestMs) : half_left);
  last_failure_ = std::move(failure);
  is_renewing_ = false;
  renewed_.notify_all();
}

void CredentialSource::assume_role(const std::stop_token& stop) {
  const net::Reply reply =
      exchange(client_, "the token service", [&] { return role_request(identity_); }, stop);
  const Xml xml(reply.body);
  if (reply.status != 200) {
    throw Unavailable("the token service refuses the web identity (" +
                      describe(reply, xml.text("ErrorResponse/Error/Code")) + ")");
  }
  const auto member = [&](const std::string& name) {
    return trimmed(xml.text(
        "AssumeRoleWithWebIdentityResponse/AssumeRoleWithWebIdentityResult/Credentials/" + name));
  };
  Credentials given{member("AccessKeyId"), member("SecretAccessKey"), member("SessionToken")};
  const std::optional<std::int64_t> expiry = base::from_timestamp(member("Expiration"));
  if (given.key_id.empty() || given.secret.empty() || !expiry) {
    throw Unavailable("the token service's reply has no credentials");
  }
  const std::lock_guard lock(mutex_);
  assumed_ = std::move(given);
  expires_at_ = *expiry;
}

}  // namespace mantlet::objects
