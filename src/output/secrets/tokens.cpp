// The tokens that can be told by how they start.

#include "output/secrets/ascii.h"
#include "output/secrets/names.h"
#include "output/secrets/shapes.h"

namespace mantlet::output {
namespace {

constexpr std::size_t kAnyLength = std::string_view::npos;
constexpr CharSet kUpperOrDigit = kUpper.with("0123456789");
constexpr CharSet kDotted = kUrlSafe.with(".");
constexpr CharSet kPathSafe = kUrlSafe.with("/");
constexpr CharSet kPercentEncoded = kBase64.with("%");

struct Format {
  std::string_view rule_id;
  // Separated by spaces.
  std::string_view prefixes;
  // What follows the prefix.
  const CharSet& body;
  std::size_t least;
  std::size_t most = kAnyLength;
};

constexpr Format kFormats[] = {
    {"age-secret-key", "AGE-SECRET-KEY-1", kUpperOrDigit, 50},
    {"anthropic-key", "sk-ant-", kUrlSafe, 20},
    {"atlassian-token", "ATATT3", kTokenCharacters, 40},
    {"aws-access-key", "AKIA ASIA ABIA ACCA", kUpperOrDigit, 16, 16},
    {"aws-bedrock-key", "ABSKQmVk", kBase64, 60},
    {"azure-signature", "sig=", kPercentEncoded, 40},
    {"databricks-token", "dapi", kHex, 32, 32},
    {"digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", kAlphanumeric, 40},
    {"docker-token", "dckr_pat_ dckr_oat_", kUrlSafe, 24},
    {"doppler-token", "dp.pt. dp.st. dp.sa.", kDotted, 40},
    {"github-token", "ghp_ gho_ ghu_ ghs_ ghr_", kAlphanumeric, 20},
    {"github-token", "github_pat_", kUrlSafe, 22},
    {"gitlab-token", "glpat- gldt- glrt- glptt- glcbt- gloas- glsoat- glagent-", kDotted, 20},
    {"google-api-key", "AIza", kUrlSafe, 30, 45},
    {"google-oauth-secret", "GOCSPX-", kUrlSafe, 20},
    {"google-oauth-token", "ya29.", kDotted, 30},
    {"grafana-token", "glsa_ glc_", kTokenCharacters, 32},
    {"groq-key", "gsk_", kAlphanumeric, 40},
    {"huggingface-token", "hf_", kAlphanumeric, 30},
    {"langsmith-key", "lsv2_pt_ lsv2_sk_", kUrlSafe, 32},
    {"linear-key", "lin_api_", kAlphanumeric, 32},
    {"notion-token", "ntn_", kAlphanumeric, 40},
    {"npm-token", "npm_", kAlphanumeric, 30},
    {"openai-key", "sk-", kUrlSafe, 20},
    {"perplexity-key", "pplx-", kAlphanumeric, 40},
    {"postman-key", "PMAK-", kUrlSafe, 50},
    {"pypi-token", "pypi-AgE", kUrlSafe, 40},
    {"replicate-token", "r8_", kAlphanumeric, 35},
    {"rubygems-key", "rubygems_", kHex, 48},
    {"sendgrid-key", "SG.", kDotted, 60, 80},
    {"sentry-token", "sntrys_ sntryu_", kTokenCharacters, 40},
    {"shopify-token", "shpat_ shpca_ shppa_ shpss_", kAlphanumeric, 32},
    {"slack-token", "xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-", kUrlSafe, 16},
    {"square-token", "sq0atp- sq0csp-", kUrlSafe, 22},
    {"stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_", kAlphanumeric, 16},
    {"stripe-webhook-secret", "whsec_", kBase64, 24},
    {"supabase-key", "sbp_ sb_secret_", kUrlSafe, 30},
    {"tailscale-key", "tskey-", kUrlSafe, 30},
    {"twilio-key", "SK", kHex, 32, 32},
    {"vault-token", "hvs. hvb.", kUrlSafe, 24},
    {"webhook-url", "hooks.slack.com/services/ discord.com/api/webhooks/", kPathSafe, 40},
    {"xai-key", "xai-", kAlphanumeric, 40},
};

constexpr std::string_view kJwtPrefix = "eyJ";

struct Prefixes {
  Prefixes() {
    openings.set(opening_of(kJwtPrefix[0], kJwtPrefix[1]));
    for (const Format& format : kFormats) {
      for (std::string_view rest = format.prefixes; !rest.empty();) {
        const std::string_view prefix = rest.substr(0, rest.find(' '));
        openings.set(opening_of(prefix[0], prefix[1]));
        buckets[bucket_of(prefix)].emplace_back(prefix, &format);
        rest.remove_prefix(std::min(rest.size(), prefix.size() + 1));
      }
    }
  }

  static constexpr std::size_t kBuckets = 251;

  static std::size_t bucket_of(std::string_view word) {
    return opening_of(char_at(word, 0), char_at(word, 1)) % kBuckets;
  }

  Openings openings;
  std::array<std::vector<std::pair<std::string_view, const Format*>>, kBuckets> buckets;
};

const Prefixes& prefixes() {
  static const Prefixes all;
  return all;
}

// A header, a payload and a signature, or the five parts of an encrypted one.
Look jwt_at(std::string_view text, std::size_t at) {
  constexpr std::size_t kShortestJwt = 30;
  const std::size_t header_end = kUrlSafe.run_end(text, at);
  std::size_t end = kDotted.run_end(text, header_end);
  const auto dots = std::ranges::count(between(text, at, end), '.');
  if (dots < 2 || end - at < kShortestJwt) return {.read_to = header_end};
  if (dots > 2 && text[end - 1] == '.') --end;
  return {Finding{at, end, "jwt"}};
}

Look token_at(std::string_view text, std::size_t at, std::size_t prefix_size,
              const Format& format) {
  // Encoded data is full of short prefixes by chance.
  const char before = char_at(text, at - 1);
  if (prefix_size < 4 && (before == '-' || before == '_')) return {};

  const std::size_t body_start = at + prefix_size;
  const std::size_t limit = format.most == kAnyLength ? kAnyLength : body_start + format.most + 1;
  std::size_t end = format.body.run_end(text.substr(0, limit), body_start);
  while (end > body_start && text[end - 1] == '.')
    --end;
  const std::string_view body = between(text, body_start, end);
  if (body.size() < format.least || body.size() > format.most) return {};
  if (kAlphanumeric.has(char_at(text, end))) return {.read_to = end};
  // As in sk-learn-compatible-estimators.
  if (is_phrase(body)) return {.read_to = end};
  return {Finding{at, end, format.rule_id}};
}

// Nothing if no provider's prefix is there.
std::optional<Look> prefixed_token_at(std::string_view text, std::size_t at) {
  const std::string_view word = text.substr(at);
  if (has_prefix(word, kJwtPrefix)) return jwt_at(text, at);
  for (const auto& [prefix, format] : prefixes().buckets[Prefixes::bucket_of(word)]) {
    if (has_prefix(word, prefix)) return token_at(text, at, prefix.size(), *format);
  }
  return std::nullopt;
}

}  // namespace

std::size_t after_escape(std::string_view text, std::size_t at) {
  switch (char_at(text, at - 1)) {
    case '\\':
      if (text[at] == 'u') return std::min(at + 5, kHex.run_end(text, at + 1));
      return std::string_view("nrt").contains(text[at]) ? at + 1 : at;
    case '%':
      return kHex.has(text[at]) && kHex.has(char_at(text, at + 1)) ? at + 2 : at;
    case '[':
    case ';': {
      const std::size_t digits_end = kDigits.run_end(text, at);
      return digits_end > at && char_at(text, digits_end) == 'm' ? digits_end + 1 : at;
    }
    default:
      return at;
  }
}

const Openings& token_openings() {
  return prefixes().openings;
}

Look provider_token_at(std::string_view text, std::size_t at) {
  // A backslash may also be a path's, as in C:\npm_...
  if (const auto look = prefixed_token_at(text, at)) return *look;
  const std::size_t start = after_escape(text, at);
  return start == at ? Look() : prefixed_token_at(text, start).value_or(Look());
}

}  // namespace mantlet::output
