// Goes over a text quickly for signs of secrets, and looks closely only where it finds one.

#include <bit>

#include "output/secrets/ascii.h"
#include "output/secrets/shapes.h"
#include "output/secrets/signs.h"

namespace mantlet::output {
namespace {

constexpr std::size_t kChunksPerBatch = 128;
// As in "a://:b@c".
constexpr std::size_t kShortestSecret = 8;

std::size_t find_signs(const char* text, std::size_t chunks, Signs* out) {
  return (__builtin_cpu_supports("avx2") ? find_signs_avx2 : find_signs_sse2)(text, chunks, out);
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
    while (at + kChunk + kLookahead <= text_.size()) {
      const std::size_t chunks =
          std::min(kChunksPerBatch, (text_.size() - at - kLookahead) / kChunk);
      scan(text_.data() + at, chunks, at);
      at += chunks * kChunk;
    }
    for (; at < text_.size(); at += kChunk) {
      std::array<char, kChunk + kLookahead> padded{};
      text_.copy(padded.data(), padded.size(), at);
      scan(padded.data(), 1, at);
    }
    return merge_overlaps(std::move(found_));
  }

 private:
  enum Shape { kToken, kAssignment, kBearer, kBasic, kPrivateKey, kUrl, kShapeCount };

  // `bytes` are those of the text from `start`.
  void scan(const char* bytes, std::size_t chunks, std::size_t start) {
    std::array<Signs, kChunksPerBatch> batch;
    for (const Signs& signs : std::span(batch).first(find_signs(bytes, chunks, batch.data()))) {
      const auto first_of = [&](std::uint64_t bits) {
        return start + signs.offset + static_cast<std::size_t>(std::countr_zero(bits));
      };
      for (auto rest = signs.words; rest != 0; rest &= rest - 1)
        look_at_word(first_of(rest));
      for (auto rest = signs.keywords; rest != 0; rest &= rest - 1)
        look_at_keyword(first_of(rest));
    }
  }

  void look_at_word(std::size_t at) {
    static constexpr CharSet kOpensEscape("\\%[;");
    const char before = char_at(text_, at - 1);
    if (!openings_[opening_of(text_[at], text_[at + 1])] && !kOpensEscape.has(before)) return;
    if (!kAlphanumeric.has(before)) look(kToken, provider_token_at, at);
  }

  void look_at_keyword(std::size_t at) {
    switch (trigram(text_.data() + at)) {
      case trigram("key"):
        if (text_[at] == 'K') look(kPrivateKey, private_key_at, at);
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
  const Openings& openings_ = token_openings();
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
