#include "base/sha256_x86.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace mantlet::base {
namespace {

constexpr std::size_t kBlockBytes = 64;

// FIPS 180-4, section 4.2.2.
constexpr std::array<std::uint32_t, 64> kRoundConstants{
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

// The instructions want the words a to h in two registers, as f e b a and h g d c.
using State = std::array<std::uint32_t, 8>;
constexpr std::array<std::size_t, 8> kPlaceOfWord{3, 2, 7, 6, 1, 0, 5, 4};

// Section 5.3.3, in that order.
constexpr State kInitialState{0x9b05688c, 0x510e527f, 0xbb67ae85, 0x6a09e667,
                              0x5be0cd19, 0x1f83d9ab, 0xa54ff53a, 0x3c6ef372};

using Words [[gnu::vector_size(16)]] = std::uint32_t;
using Bytes [[gnu::vector_size(16)]] = char;
// What the compiler's built-in functions take.
using Signed [[gnu::vector_size(16)]] = int;

template <typename Vector>
Vector load(const void* bytes) {
  Vector vector;
  std::memcpy(&vector, bytes, sizeof vector);
  return vector;
}

[[gnu::target("sha,ssse3")]] Words load_big_endian(const char* bytes) {
  const auto raw = load<Bytes>(bytes);
  return Words(
      __builtin_shufflevector(raw, raw, 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12));
}

// The next four words of the message schedule, from the last sixteen, oldest first.
[[gnu::target("sha,ssse3")]] Words schedule(Words first, Words second, Words third, Words fourth) {
  const Words partial = Words(__builtin_ia32_sha256msg1(Signed(first), Signed(second))) +
                        __builtin_shufflevector(third, fourth, 1, 2, 3, 4);
  return Words(__builtin_ia32_sha256msg2(Signed(partial), Signed(fourth)));
}

[[gnu::target("sha,ssse3")]] Words two_rounds(Words cdgh, Words abef, Words input) {
  return Words(__builtin_ia32_sha256rnds2(Signed(cdgh), Signed(abef), Signed(input)));
}

[[gnu::target("sha,ssse3")]] void compress(State& state, std::string_view blocks) {
  auto abef = load<Words>(&state[0]);
  auto cdgh = load<Words>(&state[4]);
  for (; blocks.size() >= kBlockBytes; blocks.remove_prefix(kBlockBytes)) {
    const Words abef_before = abef;
    const Words cdgh_before = cdgh;
    Words recent[4];
#pragma GCC unroll 16
    for (std::size_t step = 0; step < 16; ++step) {
      Words& next = recent[step % 4];
      next = step < 4 ? load_big_endian(&blocks[sizeof next * step])
                      : schedule(next, recent[(step + 1) % 4], recent[(step + 2) % 4],
                                 recent[(step + 3) % 4]);
      const Words input = next + load<Words>(&kRoundConstants[4 * step]);
      cdgh = two_rounds(cdgh, abef, input);
      abef = two_rounds(abef, cdgh, __builtin_shufflevector(input, input, 2, 3, 2, 3));
    }
    abef += abef_before;
    cdgh += cdgh_before;
  }
  std::memcpy(&state[0], &abef, sizeof abef);
  std::memcpy(&state[4], &cdgh, sizeof cdgh);
}

}  // namespace

bool has_sha_instructions() {
  return __builtin_cpu_supports("sha");
}

std::string sha256_x86(std::string_view data) {
  State state = kInitialState;
  compress(state, data);

  // What is left of the data, a one bit, zeros, and the length in bits.
  const std::string_view rest = data.substr(data.size() - data.size() % kBlockBytes);
  const std::uint64_t bits = std::byteswap(std::uint64_t{data.size()} * 8);
  const std::size_t padded =
      rest.size() + sizeof bits < kBlockBytes ? kBlockBytes : 2 * kBlockBytes;
  std::array<char, 2 * kBlockBytes> tail{};
  *std::ranges::copy(rest, tail.begin()).out = '\x80';
  std::memcpy(&tail[padded - sizeof bits], &bits, sizeof bits);
  compress(state, {tail.data(), padded});

  std::string digest(sizeof state, '\0');
  for (std::size_t word = 0; word < state.size(); ++word) {
    const std::uint32_t swapped = std::byteswap(state[kPlaceOfWord[word]]);
    std::memcpy(&digest[word * sizeof swapped], &swapped, sizeof swapped);
  }
  return digest;
}

}  // namespace mantlet::base
