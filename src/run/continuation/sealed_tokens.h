#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "run/continuation/signed_tokens.h"

namespace mantlet::run {

// Tokens that show their holder nothing. docs/formats.md describes them.
class SealedTokens {
 public:
  // `previous_secrets` only open. Throws std::invalid_argument for a short secret.
  SealedTokens(std::string_view secret, Lifetime lifetime,
               const std::vector<std::string>& previous_secrets = {});

  std::string seal(Json state) const { return seal(std::move(state), lifetime_); }
  std::string seal(Json state, const Lifetime& lifetime) const;

  // Also opens what Run SDK signed with the same secret, so that runs which are waiting survive a
  // switch. Throws Error.
  Json open(std::string_view token) const;

 private:
  struct Key {
    explicit Key(std::string_view secret);

    std::string bytes;
    // The format's name and the key's id, by which a foreign token is told from an altered one.
    std::string header;
  };

  SignedTokens signed_tokens_;
  Lifetime lifetime_;
  // The first seals.
  std::vector<Key> keys_;
};

}  // namespace mantlet::run
