// Dvar's approval requests, and the signed grants that answer them.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "mantlet/error.h"
#include "policy/decision.h"
#include "store/store.h"

namespace mantlet::gate {

// The hash of what makes two calls the same call.
std::string fingerprint(const Json& action);

enum class Place { Alone, InRun };

// `provider` is the configured provider's name, or empty. Throws Error, with the code
// approval.scope_context_missing or approval.request_invalid.
Json approval_request(const Json& action, const policy::Decision& decision,
                      std::string_view provider, std::int64_t now, Place place = Place::Alone);

// What an approver grants. It is capped at what the request asks for.
struct GrantTerms {
  std::string approver_id;
  std::optional<std::string> approver_type;
  std::optional<std::int64_t> expires_in_seconds;
  std::optional<std::int64_t> max_uses;
  std::optional<std::string> key_id;
};

struct Grant {
  std::string token;
  Json claims;
};

// Its functions throw Error, with one of Dvar's `approval.` codes.
class GrantSigner {
 public:
  struct Settings {
    // At least 32 bytes.
    std::string secret;
    std::string issuer;
    std::optional<std::string> key_id;
    std::int64_t clock_tolerance_ms = 5000;
  };

  explicit GrantSigner(Settings settings);

  Grant issue(const Json& request, const GrantTerms& terms, std::int64_t now) const;

  // The claims of a token that this signer issued and that is in force. It spends nothing.
  Json verify(std::string_view token, std::int64_t now) const;

  // Checks a token against a fresh request, counts one use, and returns its claims. Throws Error,
  // whose code is the reason for the denial, and then has written nothing.
  Json redeem(store::Transaction& transaction, std::string_view token, const Json& request,
              std::int64_t now) const;

 private:
  std::string seal(std::string_view payload) const;

  Settings settings_;
};

}  // namespace mantlet::gate
