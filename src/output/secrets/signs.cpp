// This is compiled twice, with and without AVX2. So it calls no inline function from a header: the
// linker could hand the AVX2 copy of one to the rest of the program.

#include "output/secrets/signs.h"

namespace mantlet::output {
namespace {

using Bits = std::uint64_t;

#ifdef __AVX2__
using Block [[gnu::vector_size(32)]] = char;
#define FIND_SIGNS find_signs_avx2
#define TOP_BITS __builtin_ia32_pmovmskb256
#else
using Block [[gnu::vector_size(16)]] = char;
#define FIND_SIGNS find_signs_sse2
#define TOP_BITS __builtin_ia32_pmovmskb128
#endif

Block load(const char* bytes) {
  Block block;
  __builtin_memcpy(&block, bytes, sizeof block);
  return block;
}

Bits bits_of(Block flags) {
  return static_cast<unsigned>(TOP_BITS(flags));
}

template <Block (&Test)(const char*)>
[[gnu::always_inline]] inline Bits bits_where(const char* chunk) {
  Bits bits = 0;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < kChunk; at += sizeof(Block))
    bits |= bits_of(Test(chunk + at)) << at;
  return bits;
}

// A keyword's first character, and two that may be its third. Those pairs are rare in other words,
// and the first characters all differ in their low four bits.
constexpr char kKeywords[][4] = {"kyy", "tkk", "scc", "://", "psd", "bsa"};

// One column of that, by those bits, in each half of a block.
consteval Block table_of(std::size_t column) {
  struct {
    char bytes[sizeof(Block)];
  } table{};
  for (std::size_t half = 0; half < sizeof(Block); half += 16) {
    for (const char* keyword : kKeywords)
      table.bytes[half + static_cast<std::size_t>(keyword[0] & 15)] = keyword[column];
  }
  return __builtin_bit_cast(Block, table);
}

Block look_up(Block table, Block keys) {
#ifdef __AVX2__
  return __builtin_ia32_pshufb256(table, keys);
#else
  Block found;
  for (std::size_t at = 0; at < sizeof(Block); ++at)
    found[at] = table[keys[at] & 15];
  return found;
#endif
}

[[gnu::always_inline]] inline Block may_start_keyword(const char* bytes) {
  const Block first = load(bytes) | 0x20;
  const Block third = load(bytes + 2) | 0x20;
  return Block((look_up(table_of(0), first) == first) &
               ((look_up(table_of(1), first) == third) | (look_up(table_of(2), first) == third)));
}

// Neither white space, nor a double quote, nor beyond ASCII.
Block is_solid(const char* bytes) {
  return Block(load(bytes) > '$');
}

Block is_letter(const char* bytes) {
  const Block lower = load(bytes) | 0x20;
  return Block((lower > '`') & (lower < '{'));
}

Block is_digit(const char* bytes) {
  return Block((load(bytes) > '/') & (load(bytes) < ':'));
}

// What stands before the digits of %20 and of a terminal's colour.
Block opens_escape(const char* bytes) {
  return Block((load(bytes) == '%') | (load(bytes) == '[') | (load(bytes) == ';'));
}

Bits long_word_starts(const char* chunk) {
  Bits solid = bits_where<is_solid>(chunk);
  Bits beyond = bits_of(is_solid(chunk + kChunk));
#pragma GCC unroll 4
  for (std::size_t length = 1; length < kShortestToken; length *= 2) {
    solid &= solid >> length | beyond << (kChunk - length);
    beyond &= beyond >> length;
  }
  if (solid == 0) return 0;
  const Bits letters = bits_where<is_letter>(chunk);
  const Bits digits = bits_where<is_digit>(chunk);
  const Bits escapes = digits & (bits_where<opens_escape>(chunk) << 1 | 1);
  return solid & (letters | escapes) & ~((letters | digits) << 1);
}

}  // namespace

std::size_t FIND_SIGNS(const char* text, std::size_t chunks, Signs* out) {
  std::size_t count = 0;
  for (std::size_t offset = 0; offset < chunks * kChunk; offset += kChunk) {
    const Bits keywords = bits_where<may_start_keyword>(text + offset);
    const Bits words = long_word_starts(text + offset);
    // Without a branch, which would often be mispredicted.
    out[count] = {offset, keywords, words};
    count += (keywords | words) != 0 ? 1 : 0;
  }
  return count;
}

}  // namespace mantlet::output
