// Finds the few places where a secret could be, 64 bytes at a time, and looks closely only there.
// It uses SSE2 alone, which every x86-64 has.

#include <bit>
#include <cstdint>
#include <cstring>

#include "output/secrets/ascii.h"
#include "output/secrets/shapes.h"

namespace mantlet::output {
namespace {

using Block [[gnu::vector_size(16)]] = signed char;
// One bit for each byte of a chunk.
using Bits = std::uint64_t;

constexpr std::size_t kChunk = 64;
// A chunk is read with the block that follows it.
constexpr std::size_t kWindow = kChunk + sizeof(Block);
// As in "a://:b@c".
constexpr std::size_t kShortestSecret = 8;

Block load(const char* bytes) {
  Block block;
  std::memcpy(&block, bytes, sizeof block);
  return block;
}

Bits bits_of(Block flags) {
  using Flags [[gnu::vector_size(16)]] = char;
  return static_cast<unsigned>(__builtin_ia32_pmovmskb128(std::bit_cast<Flags>(flags)));
}

template <typename Test>
Bits bits_where(const char* chunk, Test test) {
  return bits_of(test(chunk)) | bits_of(test(chunk + 16)) << 16 | bits_of(test(chunk + 32)) << 32 |
         bits_of(test(chunk + 48)) << 48;
}

// The first and third letters of what `look_at_keyword` knows. Those pairs are rare in other words.
constexpr auto kMayStartKeyword = [](const char* bytes) -> Block {
  const Block first = load(bytes) | 0x20;
  const Block third = load(bytes + 2) | 0x20;
  const Block is_s = third == 's';
  return ((first == 'k') & (third == 'y')) | ((first == 't') & (third == 'k')) |
         ((first == 's') & (third == 'c')) | ((first == ':') & (third == '/')) |
         ((first == 'p') & (is_s | (third == 'd'))) | ((first == 'b') & (is_s | (third == 'a')));
};

// Neither white space, nor a double quote, nor beyond ASCII.
constexpr auto kIsSolid = [](const char* bytes) -> Block { return load(bytes) > '$'; };

constexpr auto kIsAlphanumeric = [](const char* bytes) -> Block {
  const Block block = load(bytes);
  const Block lower = block | 0x20;
  return ((lower >= 'a') & (lower <= 'z')) | ((block >= '0') & (block <= '9'));
};

// The words that start a stretch long enough to be a token.
Bits long_word_starts(const char* chunk, char before) {
  Bits solid = bits_where(chunk, kIsSolid);
  Bits beyond = bits_of(kIsSolid(chunk + kChunk));
#pragma GCC unroll 4
  for (std::size_t length = 1; length < kShortestToken; length *= 2) {
    solid &= solid >> length | beyond << (kChunk - length);
    beyond &= beyond >> length;
  }
  if (solid == 0) return 0;
  const Bits word = bits_where(chunk, kIsAlphanumeric);
  return solid & word & ~(word << 1 | Bits{kAlphanumeric.has(before)});
}

constexpr std::uint32_t trigram(const char* letters) {
  const auto lower = [&](int at) { return static_cast<unsigned char>(letters[at]) | 0x20U; };
  return lower(0) | lower(1) << 8 | lower(2) << 16;
}

class Scan {
 public:
  explicit Scan(std::string_view text) : text_(text) {}

  std::vector<Finding> run() && {
    std::size_t at = 0;
    for (; at + kWindow <= text_.size(); at += kChunk)
      scan_chunk(text_.data() + at, at);
    for (; at < text_.size(); at += kChunk) {
      std::array<char, kWindow> padded{};
      text_.copy(padded.data(), padded.size(), at);
      scan_chunk(padded.data(), at);
    }
    return merge_overlaps(std::move(found_));
  }

 private:
  enum Shape { kToken, kAssignment, kBearer, kBasic, kPrivateKey, kUrl, kShapeCount };

  [[gnu::always_inline]] void scan_chunk(const char* chunk, std::size_t offset) {
    const Bits keywords = bits_where(chunk, kMayStartKeyword);
    const Bits words = long_word_starts(chunk, char_at(text_, offset - 1));
    if ((keywords | words) != 0) look_at(offset, keywords, words);
  }

  [[gnu::noinline]] void look_at(std::size_t offset, Bits keywords, Bits words) {
    const auto first_of = [&](Bits bits) { return offset + std::size_t(std::countr_zero(bits)); };
    for (; words != 0; words &= words - 1)
      look(kToken, provider_token_at, first_of(words));
    for (; keywords != 0; keywords &= keywords - 1)
      look_at_keyword(first_of(keywords));
  }

  void look_at_keyword(std::size_t at) {
    switch (trigram(text_.data() + at)) {
      case trigram("key"):
        look(kPrivateKey, private_key_at, at);
        [[fallthrough]];
      case trigram("tok"):
      case trigram("sec"):
      case trigram("pas"):
      case trigram("pwd"):
        return look(kAssignment, assignment_at, at);
      case trigram("bea"):
        return look(kBearer, bearer_token_at, at);
      case trigram("bas"):
        return look(kBasic, basic_credentials_at, at);
      case trigram("://"):
        return look(kUrl, url_password_at, at);
      default:
        return;
    }
  }

  void look(Shape shape, Look (&look_for)(std::string_view, std::size_t), std::size_t at) {
    if (at < resume_at_[shape]) return;
    const Look result = look_for(text_, at);
    resume_at_[shape] = result.found ? result.found->end : result.read_to;
    if (result.found) found_.push_back(*result.found);
  }

  std::string_view text_;
  std::array<std::size_t, kShapeCount> resume_at_{};
  std::vector<Finding> found_;
};

}  // namespace

std::vector<Finding> merge_overlaps(std::vector<Finding> findings) {
  if (findings.size() < 2) return findings;
  std::ranges::stable_sort(findings, {}, &Finding::begin);
  std::vector<Finding> apart;
  for (const Finding& finding : findings) {
    if (apart.empty() || finding.begin >= apart.back().end) apart.push_back(finding);
    apart.back().end = std::max(apart.back().end, finding.end);
  }
  return apart;
}

std::vector<Finding> find_secrets(std::string_view text) {
  if (text.size() < kShortestSecret) return {};
  return Scan(text).run();
}

}  // namespace mantlet::output
