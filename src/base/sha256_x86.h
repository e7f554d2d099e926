// SHA-256 with the processor's own instructions, which libsodium does not use. Every decision
// hashes its action, and this is several times faster.

#pragma once

#include <string>
#include <string_view>

namespace mantlet::base {

bool has_sha_instructions();

// Only where `has_sha_instructions`.
std::string sha256_x86(std::string_view data);

}  // namespace mantlet::base
