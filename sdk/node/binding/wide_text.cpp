#include "wide_text.h"

#include <bit>
#include <cstring>

#include "base/text.h"

namespace mantlet::node {
namespace {

using Units [[gnu::vector_size(16)]] = short;
using Bytes [[gnu::vector_size(16)]] = char;

constexpr std::size_t kStride = sizeof(Bytes);

// Narrows whole strides for as long as they are ASCII. Returns how many units that was.
std::size_t narrow_ascii(std::u16string_view units, char* out) {
  std::size_t at = 0;
  for (; at + kStride <= units.size(); at += kStride) {
    Units low;
    Units high;
    std::memcpy(&low, units.data() + at, sizeof low);
    std::memcpy(&high, units.data() + at + kStride / 2, sizeof high);
    const auto is_wide = ((low | high) & ~0x7F) != 0;
    if (__builtin_ia32_pmovmskb128(std::bit_cast<Bytes>(is_wide)) != 0) break;
    const auto bytes = __builtin_ia32_packuswb128(low, high);
    std::memcpy(out + at, &bytes, sizeof bytes);
  }
  return at;
}

// Takes one character off `units`, and returns where its UTF-8 ends.
char* write_character(std::u16string_view& units, char* out) {
  char32_t code = units[0];
  units.remove_prefix(1);
  if (code < 0x80) {
    *out = static_cast<char>(code);
    return out + 1;
  }
  if (code >> 10 == 0xD800 >> 10 && !units.empty() && units[0] >> 10 == 0xDC00 >> 10) {
    code = 0x10000 + ((code & 0x3FF) << 10 | (units[0] & 0x3FFU));
    units.remove_prefix(1);
  }
  std::string encoded;
  base::append_utf8(encoded, code);
  return out + encoded.copy(out, encoded.size());
}

std::size_t write_utf8(std::u16string_view units, char* start) {
  char* out = start;
  while (!units.empty()) {
    const std::size_t ascii = narrow_ascii(units, out);
    out += ascii;
    units.remove_prefix(ascii);
    for (std::size_t i = 0; i < kStride && !units.empty(); ++i)
      out = write_character(units, out);
  }
  return static_cast<std::size_t>(out - start);
}

std::string latin1_of(const Napi::Value& string, std::size_t length) {
  std::string text;
  napi_status status = napi_ok;
  text.resize_and_overwrite(length + 1, [&](char* bytes, std::size_t room) {
    status = napi_get_value_string_latin1(string.Env(), string, bytes, room, nullptr);
    return status == napi_ok ? length : 0;
  });
  if (status != napi_ok) throw Napi::Error::New(string.Env());
  return text;
}

}  // namespace

std::string to_exact_text(const Napi::Value& string, Range range) {
  const Napi::Env env = string.Env();
  std::size_t length = 0;
  if (napi_get_value_string_utf16(env, string, nullptr, 0, &length) != napi_ok) {
    throw Napi::Error::New(env);
  }
  if (range == Range::Latin1) {
    if (std::string bytes = latin1_of(string, length); base::is_ascii(bytes)) return bytes;
  }
  // One allocation holds both. A unit becomes at most three bytes, so with the units in its last
  // two thirds, what is written never reaches what is still to be read.
  const std::size_t units_offset = (length / 2 + 1) * 2;
  std::string text;
  napi_status status = napi_ok;
  text.resize_and_overwrite(units_offset + 2 * (length + 1), [&](char* bytes, std::size_t) {
    auto* units = reinterpret_cast<char16_t*>(bytes + units_offset);
    status = napi_get_value_string_utf16(env, string, units, length + 1, nullptr);
    return status == napi_ok ? write_utf8({units, length}, bytes) : 0;
  });
  if (status != napi_ok) throw Napi::Error::New(env);
  return text;
}

Napi::String to_exact_string(Napi::Env env, std::string_view text) {
  if (!text.empty() && base::is_ascii(text)) {
    napi_value string = nullptr;
    if (napi_create_string_latin1(env, text.data(), text.size(), &string) != napi_ok) {
      throw Napi::Error::New(env);
    }
    return {env, string};
  }
  if (base::is_utf8(text))
    return Napi::String::New(env, text.empty() ? "" : text.data(), text.size());
  std::u16string units;
  while (!text.empty()) {
    const base::CodePoint point = base::first_code_point(text);
    if (point.code < 0x10000) {
      units += static_cast<char16_t>(point.code);
    } else {
      units += static_cast<char16_t>(0xD800 + ((point.code - 0x10000) >> 10));
      units += static_cast<char16_t>(0xDC00 + (point.code & 0x3FF));
    }
    text.remove_prefix(point.size);
  }
  return Napi::String::New(env, units);
}

}  // namespace mantlet::node
