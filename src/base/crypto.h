#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// Keys, digests and ciphertexts are strings of raw bytes.
namespace mantlet::base {

std::string random_bytes(std::size_t count);

// A version 4 UUID. Not for use as a secret.
std::string random_uuid();

std::string sha256(std::string_view data);
std::string hmac_sha256(std::string_view key, std::string_view data);

// Takes the same time wherever the two differ.
bool equal_secrets(std::string_view a, std::string_view b);

// XChaCha20-Poly1305 under a 32-byte key and a random nonce, which leads the result. `header` is
// authenticated but not included.
std::string encrypt(std::string_view key, std::string_view plaintext, std::string_view header);
std::optional<std::string> decrypt(std::string_view key, std::string_view sealed,
                                   std::string_view header);

}  // namespace mantlet::base
