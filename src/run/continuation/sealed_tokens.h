#pragma once

#include <string>
#include <string_view>

#include "run/continuation/signed_tokens.h"

namespace mantlet::run {

// Tokens that show their holder nothing. docs/formats.md describes them.
class SealedTokens {
 public:
  // Throws std::invalid_argument for a short secret.
  SealedTokens(std::string_view secret, Lifetime lifetime);

  std::string seal(Json state) const { return seal(std::move(state), lifetime_); }
  std::string seal(Json state, const Lifetime& lifetime) const;

  // Also opens what Run SDK signed with the same secret, so that runs which are waiting survive a
  // switch. Throws Error.
  Json open(std::string_view token) const;

 private:
  SignedTokens signed_tokens_;
  Lifetime lifetime_;
  std::string key_;
  // The format's name and the key's id, by which a foreign token is told from an altered one.
  std::string header_;
};

}  // namespace mantlet::run
