#include "run/continuation/signed_tokens.h"

#include <algorithm>
#include <stdexcept>

#include "base/base64.h"
#include "base/crypto.h"
#include "base/text.h"
#include "run/continuation/fields.h"
#include "run/errors.h"

namespace mantlet::run {
namespace {

using base::Base64;

std::string signature_of(std::string_view body, std::string_view secret) {
  return base::hmac_sha256(secret, std::string("run.continuation.v1") + '\0' + std::string(body));
}

Json read_envelope(const std::string& text) {
  Json envelope = Json::parse(text);
  envelope.sort_keys();
  if (envelope.dump() != text) throw std::invalid_argument("it is not canonical");
  allow_keys(envelope,
             {"algorithm", "expiresAtMs", "format", "issuedAtMs", "nonce", "state", "version"});
  expect_member(envelope, "algorithm", "HS256");
  expect_member(envelope, "format", "run-continuation");
  expect_member(envelope, "version", 1);
  hex_member(envelope, "nonce", 32);
  return envelope;
}

}  // namespace

SignedTokens::SignedTokens(std::vector<std::string> secrets, Lifetime lifetime,
                           std::size_t max_token_bytes)
    : secrets_(std::move(secrets)), lifetime_(lifetime), max_token_bytes_(max_token_bytes) {
  std::ranges::for_each(secrets_, check_secret);
}

std::string SignedTokens::sign(Json state) const {
  Json::Object members = lifetime_.stamp();
  members.emplace_back("algorithm", "HS256");
  members.emplace_back("format", "run-continuation");
  members.emplace_back("nonce", base::to_hex(base::random_bytes(16)));
  members.emplace_back("state", std::move(state));
  members.emplace_back("version", 1);
  Json envelope(std::move(members));
  envelope.sort_keys();

  const std::string body = to_base64(envelope.dump(), Base64::Url);
  std::string token = body + '.' + to_base64(signature_of(body, secrets_.front()), Base64::Url);
  check_token_size(token.size(), max_token_bytes_);
  return token;
}

Json SignedTokens::verify(std::string_view token) const {
  check_token_size(token.size(), max_token_bytes_);
  const std::size_t dot = token.find('.');
  if (dot == 0 || dot == std::string_view::npos) refuse_malformed_token();
  const std::string_view body = token.substr(0, dot);
  const auto signature = from_base64(token.substr(dot + 1), Base64::Url);
  if (!signature || signature->empty()) refuse_malformed_token();

  const auto signed_it = [&](const std::string& secret) {
    return base::equal_secrets(signature_of(body, secret), *signature);
  };
  if (!std::ranges::any_of(secrets_, signed_it)) {
    throw token_error("altered",
                      "Continuation token signature is invalid: it was altered, or made with "
                      "another secret.");
  }
  const auto text = from_base64(body, Base64::Url);
  if (!text) refuse_malformed_token();
  try {
    Json envelope = read_envelope(*text);
    lifetime_.check(envelope);
    return envelope.take("state");
  } catch (const std::invalid_argument& problem) {
    refuse_malformed_token(problem);
  }
}

}  // namespace mantlet::run
