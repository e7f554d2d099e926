#include "run/continuation/sealed_tokens.h"

#include <limits>

#include "base/base64.h"
#include "base/crypto.h"
#include "run/errors.h"

namespace mantlet::run {
namespace {

using base::Base64;

constexpr std::string_view kFormat = "mantlet1.";
constexpr std::size_t kKeyIdBytes = 6;

std::string header_for(std::string_view secret) {
  const std::string id = base::hmac_sha256(secret, "mantlet.continuation.v1.id");
  return std::string(kFormat) + to_base64(id.substr(0, kKeyIdBytes), Base64::Url);
}

}  // namespace

SealedTokens::SealedTokens(std::string_view secret, Lifetime lifetime)
    : signed_tokens_({std::string(secret)}, lifetime, std::numeric_limits<std::size_t>::max()),
      lifetime_(lifetime),
      key_(base::hmac_sha256(secret, "mantlet.continuation.v1.key")),
      header_(header_for(secret)) {}

std::string SealedTokens::seal(Json state, const Lifetime& lifetime) const {
  Json::Object envelope = lifetime.stamp();
  envelope.emplace_back("state", std::move(state));
  const std::string sealed = base::encrypt(key_, Json(std::move(envelope)).dump(), header_);
  return header_ + to_base64(sealed, Base64::Url);
}

Json SealedTokens::open(std::string_view token) const {
  if (!token.starts_with(kFormat)) return signed_tokens_.verify(token);
  if (token.size() <= header_.size()) refuse_malformed_token();
  if (!token.starts_with(header_)) {
    throw token_error("foreign",
                      "Continuation token signature is invalid: it was made with another secret.");
  }
  const auto sealed = from_base64(token.substr(header_.size()), Base64::Url);
  const auto text = sealed ? base::decrypt(key_, *sealed, header_) : std::nullopt;
  if (!text) {
    throw token_error("altered",
                      "Continuation token signature is invalid: it was altered or cut short.");
  }
  Json envelope = Json::parse(*text);
  // The life that it was given holds, so that changing the setting strands no waiting run.
  Lifetime as_issued = lifetime_;
  as_issued.max_age_ms = std::numeric_limits<std::int64_t>::max();
  as_issued.check(envelope);
  return envelope.take("state");
}

}  // namespace mantlet::run
