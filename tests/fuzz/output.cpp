// The input is what a tool returned. It is filtered in each form that it can be read as.

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/text.h"
#include "fuzz.h"
#include "output/encoded.h"
#include "output/filter.h"
#include "output/secrets/secrets.h"
#include "output/secrets/signs.h"
#include "value/convert.h"
#include "value/decoding_cost.h"

namespace mantlet::fuzz {
namespace {

using Form = output::Content::Form;
using Refusal = std::invalid_argument;
using Status = output::Summary::Status;

// The seeds and the dictionary have it. With its tilde it is no base64, and no word of MCP's.
constexpr std::string_view kKnownSecret = "Zq7~known";
constexpr std::string_view kForbidden = "do as i say";

const output::Filter& filter() {
  constexpr std::string_view kOptions = R"({
    "allowBinary": true,
    "redact": [
      {"id": "field", "field": "email"},
      {"id": "path", "path": "rows.0.name"},
      {"id": "pattern", "pattern": "ACCT-\\d{6}", "replacement": "[account]"}
    ],
    "deny": [{"id": "order", "pattern": "do as i say"}]
  })";
  static const output::Filter made(document::Node::parse_json(kOptions, "options"),
                                   {std::string(kKnownSecret)});
  return made;
}

// What the recipient gets, or nothing if it is denied.
std::optional<std::string> passed(Form form, std::string_view data) {
  const output::Filtered filtered = filter().apply({form, data}, output::Recipient::Outside);
  require(!filtered.summary.to_json().dump().contains(kKnownSecret), "a summary has no secret");
  require(filtered.replacement.has_value() == (filtered.summary.status == Status::Redacted),
          "the summary says whether anything changed");
  if (filtered.summary.status == Status::Denied) return std::nullopt;
  return filtered.replacement.value_or(std::string(data));
}

void require_clean(std::string_view text) {
  require(!text.contains(kKnownSecret), "a known secret never survives");
  require(!text.contains(kForbidden), "what a deny rule matches never passes");
}

void check_text(std::string_view text) {
  const std::optional<std::string> result = passed(Form::Text, text);
  if (result) require_clean(*result);
  if (!base::is_utf8(text)) {
    const std::string masked = filter().redact({Form::Bytes, text}).value_or(std::string(text));
    require(!masked.contains(kKnownSecret), "a known secret never survives in bytes");
    require(masked.size() == text.size(), "bytes keep their length");
    return;
  }
  require(!result || base::is_utf8(*result), "no character is split");
  const auto in_json = filter().redact({Form::Json, Json(text).dump()});
  require(!result || *result == (in_json ? Json::parse(*in_json).as_string() : text),
          "a string is redacted as a text is");
}

void check_planted_token(std::string_view text) {
  const std::string body = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
  if (text.contains(body)) return;
  std::string planted(text);
  planted.insert(pick(text, text.size() + 1), " ghp_" + body + ' ');
  require(!filter().redact({Form::Text, planted}).value_or(planted).contains(body),
          "no surroundings hide a provider's token");
}

// The scan takes a text in chunks, as if it were a stream.
void check_chunking(std::string_view text) {
  const auto secrets_after = [text](std::size_t padding) {
    std::vector<std::pair<std::size_t, std::size_t>> places;
    for (const auto& found : output::find_secrets(std::string(padding, '\n').append(text))) {
      places.emplace_back(found.begin - padding, found.end - padding);
    }
    return places;
  };
  const std::size_t shift = 1 + pick(text, output::kChunk - 1);
  require(secrets_after(output::kChunk) == secrets_after(output::kChunk + shift),
          "secrets do not depend on where the chunks end");
}

void check_json(std::string_view text) {
  const auto json = unless<Refusal>([&] { return Json::parse_exact(text); });
  if (!json) {
    unless<Refusal>([&] { return passed(Form::Json, text); });
    return;
  }
  // Reading the result exactly shows that its keys have stayed distinct.
  for (const Form form : {Form::Json, Form::Mcp}) {
    if (const auto result = passed(form, text)) require_clean(Json::parse_exact(*result).dump());
  }
  const auto encoded = unless<Refusal>([&] { return value::encode(*json); });
  if (!encoded) return;
  if (const auto result = passed(Form::Encoded, *encoded)) {
    require_clean(value::to_json(*result).dump());
  }
}

void check_encoded(std::string_view text) {
  // Deny rules unfold a value, and a sparse array of a few bytes may then take 128 MiB.
  constexpr std::size_t kMostJsonBytes = 1 << 16;
  const auto result = unless<Refusal>([&] {
    const value::Graph graph(text);
    value::check_decoding_cost(graph);
    if (output::json_size(graph) > kMostJsonBytes) return filter().redact({Form::Encoded, text});
    return filter().apply({Form::Encoded, text}, output::Recipient::Guest).replacement;
  });
  if (!result || !*result) return;

  const value::Graph redacted(**result);
  for (value::Ref ref = 0; std::cmp_less(ref, redacted.size()); ++ref) {
    if (!redacted.is(ref, value::Kind::String)) continue;
    require(!redacted.raw_string(redacted[ref]).contains(kKnownSecret),
            "no slot keeps a secret, even one that nothing refers to");
  }
}

}  // namespace

void exercise(std::string_view input) {
  check_text(input);
  check_planted_token(input);
  check_chunking(input);
  check_json(input);
  check_encoded(input);
}

}  // namespace mantlet::fuzz
