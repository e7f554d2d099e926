#include "run/continuation/sealed_tokens.h"

#include <algorithm>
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

SealedTokens::Key::Key(std::string_view secret)
    : bytes(base::hmac_sha256(secret, "mantlet.continuation.v1.key")), header(header_for(secret)) {}

SealedTokens::SealedTokens(std::string_view secret, Lifetime lifetime,
                           const std::vector<std::string>& previous_secrets)
    : signed_tokens_({std::string(secret)}, lifetime, std::numeric_limits<std::size_t>::max()),
      lifetime_(lifetime),
      keys_{Key(secret)} {
  for (const std::string& previous : previous_secrets) {
    keys_.emplace_back(previous);
  }
}

std::string SealedTokens::seal(Json state, const Lifetime& lifetime) const {
  Json::Object envelope = lifetime.stamp();
  envelope.emplace_back("state", std::move(state));
  const Key& key = keys_.front();
  const std::string sealed = base::encrypt(key.bytes, Json(std::move(envelope)).dump(), key.header);
  return key.header + to_base64(sealed, Base64::Url);
}

Json SealedTokens::open(std::string_view token) const {
  if (!token.starts_with(kFormat)) return signed_tokens_.verify(token);
  const std::size_t header_size = keys_.front().header.size();
  if (token.size() <= header_size) refuse_malformed_token();
  const auto key = std::ranges::find(keys_, token.substr(0, header_size), &Key::header);
  if (key == keys_.end()) {
    throw token_error("foreign",
                      "Continuation token signature is invalid: it was made with another secret.");
  }
  const auto sealed = from_base64(token.substr(header_size), Base64::Url);
  const auto text = sealed ? base::decrypt(key->bytes, *sealed, key->header) : std::nullopt;
  if (!text) {
    throw token_error("altered",
                      "Continuation token signature is invalid: it was altered or cut short.");
  }
  // The life that it was given holds, so that changing the setting strands no waiting run.
  Lifetime as_issued = lifetime_;
  as_issued.max_age_ms = std::numeric_limits<std::int64_t>::max();
  try {
    Json envelope = Json::parse(*text);
    as_issued.check(envelope);
    return envelope.take("state");
  } catch (const std::invalid_argument& problem) {
    refuse_malformed_token(problem);
  }
}

}  // namespace mantlet::run
