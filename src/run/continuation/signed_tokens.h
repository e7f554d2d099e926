#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "run/continuation/envelope.h"

namespace mantlet::run {

// Run SDK's tokens, which whoever holds one can read. docs/formats.md describes them.
class SignedTokens {
 public:
  // The first secret signs, and all verify. Throws std::invalid_argument for a short one.
  SignedTokens(std::vector<std::string> secrets, Lifetime lifetime, std::size_t max_token_bytes);

  // Both throw Error.
  std::string sign(Json state) const;
  Json verify(std::string_view token) const;

 private:
  std::vector<std::string> secrets_;
  Lifetime lifetime_;
  std::size_t max_token_bytes_;
};

}  // namespace mantlet::run
