// A token is `dvar1.<claims>.<mac>`. Nothing in it is read until its mac has been checked.

#include "gate/grants.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/base64.h"
#include "base/clock.h"
#include "base/crypto.h"
#include "gate/meters.h"
#include "value/canonical.h"

namespace mantlet::gate {
namespace {

using policy::text_at;

constexpr std::string_view kTokenPrefix = "dvar1.";
constexpr std::size_t kMinSecretBytes = 32;
constexpr std::size_t kMaxTokenBytes = 32768;
constexpr std::size_t kNonceBytes = 18;

// A grant has these of its request.
constexpr std::array kPolicyClaims{"policyHash", "policyVersion", "ruleId"};

[[noreturn]] void refuse(std::string_view reason, std::string message) {
  throw Error(std::move(message), "approval." + std::string(reason));
}

// Both a request and a grant have these.
struct Bounds {
  std::int64_t expires_at;
  double max_uses;
};

// Nothing, unless `json` has all the members that requests and grants have in common.
std::optional<Bounds> bounds_of(const Json& json) {
  const auto has_text = [&](const char* path) { return !text_at(json, path).empty(); };
  if (!has_text("id") || !has_text("scope") || !std::ranges::all_of(kPolicyClaims, has_text)) {
    return std::nullopt;
  }
  const Json* bindings = json.find("bindings");
  const Json* uses = json.find("maxUses");
  const auto expires_at = base::from_timestamp(text_at(json, "expiresAt"));
  if (!bindings || !bindings->is_object() || !uses || !uses->is_number() || !expires_at) {
    return std::nullopt;
  }
  const double max_uses = uses->as_number();
  if (max_uses < 1 || max_uses != std::trunc(max_uses)) return std::nullopt;
  return Bounds{*expires_at, max_uses};
}

Bounds bounds_of_request(const Json& request) {
  if (const auto bounds = bounds_of(request)) return *bounds;
  refuse("request_invalid", "This is not an approval request: give a decision's approvalRequest.");
}

bool is_complete(const Json& claims) {
  constexpr std::array kTexts{"requestId",   "issuer",   "approver.id",
                              "bindingHash", "issuedAt", "nonce"};
  const auto has_text = [&](const char* path) { return !text_at(claims, path).empty(); };
  return text_at(claims, "version") == "1" && std::ranges::all_of(kTexts, has_text) &&
         bounds_of(claims);
}

Json parse_claims(std::string_view payload) {
  Json claims;
  try {
    claims = Json::parse(base::from_base64(payload, base::Base64::Url).value_or(""));
  } catch (const std::invalid_argument&) {
    refuse("grant_invalid", "The grant's claims are not JSON.");
  }
  if (!is_complete(claims)) refuse("grant_invalid", "The grant's claims are incomplete.");
  return claims;
}

void check_against_request(const Json& claims, const Json& request) {
  const auto differs = [&](const char* name) { return claims.at(name) != request.at(name); };
  if (std::ranges::any_of(kPolicyClaims, differs)) {
    refuse("policy_mismatch", "The grant was issued under another policy or rule.");
  }
  if (differs("scope")) refuse("scope_mismatch", "The grant has another scope than the rule's.");
  if (claims.at("bindingHash") != value::hash(request.at("bindings"))) {
    refuse("binding_mismatch", "The grant was issued for another call.");
  }
  const Bounds granted = *bounds_of(claims);
  const Bounds requested = bounds_of_request(request);
  if (granted.max_uses > requested.max_uses || granted.expires_at > requested.expires_at) {
    refuse("grant_invalid", "The grant has more uses or a later expiry than the rule allows.");
  }
}

[[noreturn]] void refuse_as_expired(const Json& claims) {
  refuse("grant_expired", "The grant expired at " + claims.at("expiresAt").as_string() + ".");
}

void spend(store::Transaction& transaction, const Json& claims, std::int64_t now) {
  const Bounds bounds = *bounds_of(claims);
  if (now >= bounds.expires_at) refuse_as_expired(claims);
  const std::string name = value::hash(Json::Array{claims.at("issuer"), claims.at("nonce")});
  // The count outlives the grant, so that a clock which is set back does not revive it.
  const std::int64_t lifetime_ms = bounds.expires_at - now + kDayMs;
  const Cell uses{transaction, "grant:" + name, now};
  if (!charge_counter(uses, 1, bounds.max_uses, lifetime_ms).is_accepted) {
    refuse("grant_replayed", "The grant has been used up.");
  }
}

}  // namespace

GrantSigner::GrantSigner(Settings settings) : settings_(std::move(settings)) {
  if (settings_.secret.size() < kMinSecretBytes) {
    refuse("signing_key_weak", "The secret that signs grants must have at least 32 bytes.");
  }
}

Grant GrantSigner::issue(const Json& request, const GrantTerms& terms, std::int64_t now) const {
  Bounds bounds = bounds_of_request(request);
  if (now >= bounds.expires_at) {
    refuse("request_expired",
           "The request expired at " + request.at("expiresAt").as_string() + ".");
  }
  if (const auto seconds = terms.expires_in_seconds) {
    bounds.expires_at = std::min(bounds.expires_at, now + *seconds * 1000);
  }
  if (const auto uses = terms.max_uses) {
    bounds.max_uses = std::min(bounds.max_uses, static_cast<double>(*uses));
  }

  Json approver = Json::Object{{"id", terms.approver_id}};
  if (terms.approver_type) approver.set("type", *terms.approver_type);
  Json claims = Json::Object{
      {"version", "1"},
      {"id", base::random_uuid()},
      {"requestId", request.at("id")},
      {"issuer", settings_.issuer},
      {"approver", std::move(approver)},
      {"scope", request.at("scope")},
      {"bindings", request.at("bindings")},
      {"bindingHash", value::hash(request.at("bindings"))},
      {"issuedAt", base::to_timestamp(now)},
      {"expiresAt", base::to_timestamp(bounds.expires_at)},
      {"nonce", base::to_base64(base::random_bytes(kNonceBytes), base::Base64::Url)},
      {"maxUses", bounds.max_uses},
  };
  for (const char* name : kPolicyClaims) {
    claims.set(name, request.at(name));
  }
  if (const auto& key_id = terms.key_id ? terms.key_id : settings_.key_id) {
    claims.set("keyId", *key_id);
  }

  std::string token = seal(base::to_base64(value::canonical_json(claims), base::Base64::Url));
  if (!is_complete(claims) || token.size() > kMaxTokenBytes) {
    refuse("grant_invalid", "A grant needs an issuer and an approver's id, and at most 32 KiB.");
  }
  return {std::move(token), std::move(claims)};
}

Json GrantSigner::verify(std::string_view token, std::int64_t now) const {
  if (token.size() > kMaxTokenBytes || !token.starts_with(kTokenPrefix)) {
    refuse("grant_invalid", "The grant is not a token that a signer has issued.");
  }
  std::string_view payload = token.substr(kTokenPrefix.size());
  payload = payload.substr(0, payload.find('.'));
  if (!base::equal_secrets(token, seal(payload))) {
    refuse("grant_invalid", "The grant's signature is wrong.");
  }

  Json claims = parse_claims(payload);
  if (text_at(claims, "issuer") != settings_.issuer) {
    refuse("issuer_mismatch", "The grant comes from another issuer.");
  }
  const auto issued_at = base::from_timestamp(text_at(claims, "issuedAt"));
  const std::int64_t expires_at = bounds_of(claims)->expires_at;
  if (claims.at("bindingHash") != value::hash(claims.at("bindings")) || !issued_at ||
      *issued_at >= expires_at) {
    refuse("grant_invalid", "The grant's claims contradict each other.");
  }
  if (*issued_at > now + settings_.clock_tolerance_ms) {
    refuse("grant_not_active", "The grant was issued in the future. Check the clocks.");
  }
  if (expires_at <= now - settings_.clock_tolerance_ms) refuse_as_expired(claims);
  return claims;
}

Json GrantSigner::redeem(store::Transaction& transaction, std::string_view token,
                         const Json& request, std::int64_t now) const {
  Json claims = verify(token, now);
  check_against_request(claims, request);
  spend(transaction, claims, now);
  return claims;
}

std::string GrantSigner::seal(std::string_view payload) const {
  const std::string body = std::string(kTokenPrefix).append(payload);
  return body + '.' + base::to_base64(base::hmac_sha256(settings_.secret, body), base::Base64::Url);
}

}  // namespace mantlet::gate
