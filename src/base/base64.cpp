// libsodium has base64 too, but the worker cannot link it.

#include "base/base64.h"

#include <array>
#include <cstdint>

namespace mantlet::base {
namespace {

constexpr std::uint8_t kNotADigit = 0xFF;

struct Alphabet {
  constexpr explicit Alphabet(std::string_view characters) : digits(characters) {
    values.fill(kNotADigit);
    for (std::uint8_t value = 0; value < 64; ++value) {
      values[static_cast<unsigned char>(digits[value])] = value;
    }
  }

  std::string_view digits;
  std::array<std::uint8_t, 256> values{};
};

const Alphabet& alphabet_of(Base64 variant) {
  static constexpr Alphabet kStandard(
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
  static constexpr Alphabet kUrl(
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
  return variant == Base64::Standard ? kStandard : kUrl;
}

}  // namespace

std::string to_base64(std::string_view bytes, Base64 variant) {
  const std::string_view digits = alphabet_of(variant).digits;
  std::string text((bytes.size() * 4 + 2) / 3, '\0');
  char* out = text.data();
  std::uint32_t bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<unsigned char>(byte);
    for (count += 8; count >= 6; count -= 6) {
      *out++ = digits[bits >> (count - 6) & 63];
    }
  }
  if (count > 0) *out = digits[bits << (6 - count) & 63];
  if (variant == Base64::Standard) text.append((4 - text.size() % 4) % 4, '=');
  return text;
}

std::optional<std::string> from_base64(std::string_view text, Base64 variant) {
  if (variant == Base64::Standard) {
    if (text.size() % 4 != 0) return std::nullopt;
    for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) {
      text.remove_suffix(1);
    }
  }
  const auto& values = alphabet_of(variant).values;
  std::string bytes(text.size() * 3 / 4, '\0');
  char* out = bytes.data();
  std::uint32_t bits = 0;
  int count = 0;
  for (const char digit : text) {
    const std::uint8_t value = values[static_cast<unsigned char>(digit)];
    if (value == kNotADigit) return std::nullopt;
    bits = bits << 6 | value;
    count += 6;
    if (count >= 8) {
      count -= 8;
      *out++ = static_cast<char>(bits >> count);
    }
  }
  const bool has_spare_bits = count >= 6 || (bits & ((1U << count) - 1)) != 0;
  if (has_spare_bits) return std::nullopt;
  return bytes;
}

}  // namespace mantlet::base
