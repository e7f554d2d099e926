// Marks the few places in a text where a secret could be.

#pragma once

#include <cstddef>
#include <cstdint>

namespace mantlet::output {

inline constexpr std::size_t kChunk = 64;
// How far past its end a chunk is read.
inline constexpr std::size_t kLookahead = 32;
// No provider's token is shorter.
inline constexpr std::size_t kShortestToken = 16;

// One bit for each byte of the chunk at `offset`.
struct Signs {
  std::size_t offset;
  // What may be "key", "token", "secret", "pass", "pwd", "bearer", "basic" or "://", in any case.
  std::uint64_t keywords;
  // The words that start a stretch long enough to be a token. A chunk's first byte counts as if
  // nothing stood before it.
  std::uint64_t words;
};

// They write an entry for each chunk that has a sign, and return how many. `out` has room for all.
std::size_t find_signs_sse2(const char* text, std::size_t chunks, Signs* out);
std::size_t find_signs_avx2(const char* text, std::size_t chunks, Signs* out);

}  // namespace mantlet::output
