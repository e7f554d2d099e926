// What the two kinds of token share. The checks on a token throw Error.

#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "mantlet/json.h"

namespace mantlet::run {

struct Lifetime {
  // The members `issuedAtMs` and `expiresAtMs` of a token made now.
  Json::Object stamp() const;
  void check(const Json& envelope) const;

  std::int64_t max_age_ms = 60 * 60 * 1000;
  // How far ahead the clock of another process may be.
  std::int64_t clock_skew_ms = 60 * 1000;
};

// Throws std::invalid_argument for a secret that is too short.
void check_secret(std::string_view secret);

void check_token_size(std::size_t bytes, std::size_t max_bytes);

[[noreturn]] void refuse_malformed_token();
[[noreturn]] void refuse_malformed_token(const std::invalid_argument& problem);

}  // namespace mantlet::run
