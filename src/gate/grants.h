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

// `provider` is the configured provider's name, or empty. Throws Error, with the code
// approval.scope_context_missing or approval.request_invalid.
Json approval_request(const Json& action, const policy::Decision& decision,
                      std::string_view provider, std::int64_t now);

class GrantSigner {
 public:
  // Checks a token against a fresh request, counts one use, and returns its claims. Throws Error,
  // whose code is the reason for the denial, and then has written nothing.
  Json redeem(store::Transaction& transaction, std::string_view token, const Json& request,
              std::int64_t now) const;
};

}  // namespace mantlet::gate
