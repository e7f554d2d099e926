#include "output/disguises.h"

#include <utf8proc.h>

#include <array>
#include <format>
#include <vector>

#include "base/base64.h"
#include "base/text.h"
#include "output/secrets/ascii.h"
#include "value/json_text.h"

namespace mantlet::output {
namespace {

constexpr char32_t kTagBlock = 0xE0000;
// Shorter stretches of text occur by chance in any data.
constexpr std::size_t kShortestText = 8;
constexpr std::size_t kShortestBase64 = (kShortestText * 4 + 2) / 3;

// Zero unless a well-formed escape starts here.
std::size_t escape_size(std::string_view text, std::size_t at) {
  if (char_at(text, at) != '\\') return 0;
  const char letter = char_at(text, at + 1);
  if (letter == 'u') return kHex.run_end(text.substr(0, at + 6), at + 2) == at + 6 ? 6 : 0;
  return std::string_view("\"\\/bfnrt").contains(letter) ? 2 : 0;
}

// utf8proc_map would refuse ill-formed text, and sorts a run of combining marks in quadratic time.
void append_normalised(std::string& out, std::vector<utf8proc_int32_t>& decomposed) {
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  const auto size = utf8proc_normalize_utf32(decomposed.data(), std::ssize(decomposed), options);
  for (const auto code : std::span(decomposed).first(static_cast<std::size_t>(size))) {
    base::append_utf8(out, static_cast<char32_t>(code));
  }
  decomposed.clear();
}

void append_decomposed(std::vector<utf8proc_int32_t>& out, char32_t code) {
  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE);
  // The longest decomposition has 18.
  std::array<utf8proc_int32_t, 32> parts{};
  const auto size = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(code), parts.data(),
                                            parts.size(), options, nullptr);
  if (size > 0) out.insert(out.end(), parts.begin(), parts.begin() + size);
}

void append_readable(std::string& out, std::string_view bytes) {
  std::size_t start = 0;
  for (std::size_t at = 0; at <= bytes.size();) {
    const base::CodePoint point =
        at < bytes.size() ? base::first_code_point(bytes.substr(at)) : base::CodePoint{0, 1, false};
    if (!point.well_formed || (point.code < ' ' && !kWhiteSpace.has(bytes[at]))) {
      if (at - start >= kShortestText) out.append(between(bytes, start, at)) += '\n';
      start = at + point.size;
    }
    at += point.size;
  }
}

// Other characters may stand directly before the data, so it is decoded from each of four offsets.
void append_decoded(std::string& out, std::string_view run) {
  std::string digits;
  for (const char digit : run) {
    if (digit == '\r' || digit == '\n') continue;
    digits += digit == '+' ? '-' : (digit == '/' ? '_' : digit);
  }
  for (std::size_t offset = 0; offset < 4 && offset + kShortestBase64 <= digits.size(); ++offset) {
    std::string whole_groups = digits.substr(offset);
    whole_groups.append(3 - (whole_groups.size() + 3) % 4, 'A');
    append_readable(out, base::from_base64(whole_groups, base::Base64::Url).value());
  }
}

}  // namespace

std::optional<std::string> without_escapes(std::string_view text) {
  std::string out;
  std::size_t copied = 0;
  for (std::size_t at = text.find('\\'); at != std::string_view::npos;) {
    std::size_t end = at;
    while (const std::size_t size = escape_size(text, end))
      end += size;
    if (end > at) {
      out.append(between(text, copied, at)).append(value::unescape(between(text, at, end)));
      copied = end;
    }
    at = text.find('\\', end + 1);
  }
  if (copied == 0) return std::nullopt;
  return out.append(text.substr(copied));
}

std::optional<std::string> normalised(std::string_view text) {
  if (base::is_ascii(text)) return std::nullopt;
  std::string out;
  std::string tags;
  std::vector<utf8proc_int32_t> pending;
  for (std::size_t at = 0; at < text.size();) {
    // No ASCII character combines with what is before it.
    const bool is_ascii = (text[at] & 0x80) == 0;
    if (is_ascii && !pending.empty()) append_normalised(out, pending);
    if (is_ascii && (char_at(text, at + 1) & 0x80) == 0) {
      out += text[at++];
      continue;
    }
    const base::CodePoint point = base::first_code_point(text.substr(at));
    if (point.code >= kTagBlock + ' ' && point.code <= kTagBlock + '~') {
      tags += static_cast<char>(point.code - kTagBlock);
    } else if (point.well_formed) {
      append_decomposed(pending, point.code);
    }
    at += point.size;
  }
  if (!pending.empty()) append_normalised(out, pending);
  if (!tags.empty()) out += '\n' + tags;
  if (out == text) return std::nullopt;
  return out;
}

std::optional<std::string> text_in_base64(std::string_view text) {
  static constexpr CharSet kWrappedDigits = kUrlSafe.with("+/\r\n");
  std::string out;
  for (std::size_t at = 0; at + kShortestBase64 <= text.size();) {
    const std::size_t end = kWrappedDigits.run_end(text, at);
    const std::string_view run = between(text, at, end);
    // Text in base64 has capitals, and long words and hashes have none.
    if (run.size() >= kShortestBase64 && kUpper.has_any_of(run)) append_decoded(out, run);
    at = end + 1;
  }
  if (out.empty()) return std::nullopt;
  out.pop_back();
  return out;
}

std::string with_invisibles_shown(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const base::CodePoint point = base::first_code_point(text);
    const auto* facts = utf8proc_get_property(static_cast<utf8proc_int32_t>(point.code));
    const bool is_invisible = facts->ignorable || facts->category == UTF8PROC_CATEGORY_CF ||
                              facts->category == UTF8PROC_CATEGORY_ZL ||
                              facts->category == UTF8PROC_CATEGORY_ZP;
    if (is_invisible) {
      shown += std::format("\\u{{{:x}}}", static_cast<std::uint32_t>(point.code));
    } else {
      shown += text.substr(0, point.size);
    }
    text.remove_prefix(point.size);
  }
  return shown;
}

}  // namespace mantlet::output
