#include "run/continuation/envelope.h"

#include <stdexcept>

#include "base/clock.h"
#include "run/continuation/fields.h"
#include "run/errors.h"

namespace mantlet::run {

Json::Object Lifetime::stamp() const {
  constexpr std::int64_t kLargestSafeInteger = (1LL << 53) - 1;
  const std::int64_t now = base::wall_time_ms();
  return {{"issuedAtMs", now}, {"expiresAtMs", std::min(now + max_age_ms, kLargestSafeInteger)}};
}

void Lifetime::check(const Json& envelope) const {
  const std::int64_t now = base::wall_time_ms();
  const std::int64_t issued = integer_member(envelope, "issuedAtMs");
  const std::int64_t expires = integer_member(envelope, "expiresAtMs");
  if (expires <= now) throw token_error("expired", "Continuation token has expired.");
  if (issued > now + clock_skew_ms) {
    throw token_error("expired", "Continuation token was issued in the future.");
  }
  if (expires <= issued || expires - issued > max_age_ms) {
    throw token_error("expired", "Continuation token has a lifetime above the maximum age.");
  }
}

void check_secret(std::string_view secret) {
  if (secret.size() >= 32) return;
  throw std::invalid_argument(
      "Continuation secret must contain at least 32 bytes of key material.");
}

void check_token_size(std::size_t bytes, std::size_t max_bytes) {
  if (bytes > max_bytes) throw continuation_too_large_error("token", bytes, max_bytes);
}

void refuse_malformed_token() {
  throw token_error("malformed", "Continuation token is malformed.");
}

void refuse_malformed_token(const std::invalid_argument& problem) {
  throw token_error("malformed",
                    std::string("Continuation token is malformed: ") + problem.what() + ".");
}

}  // namespace mantlet::run
