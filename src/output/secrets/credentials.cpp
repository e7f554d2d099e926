// The secrets that a protocol or a file format marks as such.

#include "base/base64.h"
#include "output/secrets/ascii.h"
#include "output/secrets/names.h"
#include "output/secrets/shapes.h"
#include "output/secrets/signs.h"

namespace mantlet::output {
namespace {

// Where the credentials start, if `scheme` stands at `at` as a word.
std::optional<std::size_t> after_scheme(std::string_view text, std::size_t at,
                                        std::string_view scheme) {
  const std::size_t end = at + scheme.size();
  if (!kWhiteSpace.has(char_at(text, end)) || !is_word(between(text, at, end), scheme)) return {};
  const std::size_t word_start = kAlphanumeric.run_start(text, at);
  if (word_start != at && after_escape(text, word_start) != at) return {};
  return kWhiteSpace.run_end(text, end);
}

// Where the last line of base64 ends. Lines may be indented, quoted, or joined by a written \n.
std::size_t key_material_end(std::string_view text, std::size_t from) {
  constexpr std::size_t kShortestLine = 16;
  // Enough for the headers of an encrypted key.
  constexpr std::size_t kLongestGap = 160;
  std::size_t end = from;
  for (std::size_t at = from; at < text.size() && at < end + kLongestGap;) {
    if (text.substr(at).starts_with("-----")) break;
    const std::size_t line_end = kBase64.run_end(text, at);
    const std::string_view line = between(text, at, line_end);
    const bool ends_the_data = end > from && at <= end + 2 && line.ends_with('=');
    if (ends_the_data || (line.size() >= kShortestLine && !is_wordy(line))) end = line_end;
    at = line_end + 1;
  }
  return end;
}

}  // namespace

Look bearer_token_at(std::string_view text, std::size_t at) {
  const auto start = after_scheme(text, at, "bearer");
  if (!start) return {};
  std::size_t end = kTokenCharacters.run_end(text, *start);
  while (end > *start && text[end - 1] == '.')
    --end;
  const std::string_view token = between(text, *start, end);
  const bool is_prose = text[at] == 'b' && is_wordy(token);
  if (token.size() < kShortestToken || is_prose || is_placeholder(token)) return {};
  return {Finding{at, end, "bearer-token"}};
}

Look basic_credentials_at(std::string_view text, std::size_t at) {
  const auto start = after_scheme(text, at, "basic");
  if (!start) return {};
  const std::size_t end = kBase64.run_end(text, *start);
  const auto decoded = base::from_base64(between(text, *start, end), base::Base64::Standard);
  const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
  if (!decoded || decoded->size() < 4 || !decoded->contains(':')) return {};
  if (!std::ranges::all_of(*decoded, is_printable)) return {};
  return {Finding{at, end, "basic-credentials"}};
}

Look private_key_at(std::string_view text, std::size_t at) {
  constexpr std::string_view kBegin = "-----BEGIN ";
  constexpr std::string_view kEnd = "-----END ";
  constexpr std::string_view kDashes = "-----";
  static constexpr CharSet kLabel = kUpper.with("0123456789 ");
  constexpr std::size_t kLongestLabel = 48;
  // Between the data and the last line: a short line, and a checksum.
  constexpr std::size_t kLongestTail = 200;

  if (!text.substr(0, at).ends_with("PRIVATE ")) return {};
  const std::size_t near = at - std::min(at, kLongestLabel);
  const std::size_t opening = between(text, near, at).rfind(kBegin);
  const std::size_t label_end = kLabel.run_end(text.substr(0, at + kLongestLabel), at);
  if (opening == std::string_view::npos || !text.substr(label_end).starts_with(kDashes)) return {};

  const std::size_t body = label_end + kDashes.size();
  std::size_t end = key_material_end(text, body);
  const std::string_view tail = text.substr(end, kLongestTail);
  const std::size_t closing = tail.find(kDashes);
  const bool is_closed =
      closing != std::string_view::npos && tail.substr(closing).starts_with(kEnd);
  if (end == body) {
    // Code and manuals name these lines with no key between them.
    static constexpr CharSet kKeyText = kBase64.with(" \r\n\\");
    const std::string_view inside = tail.substr(0, closing);
    const bool is_key = inside.size() >= 8 && kKeyText.has_all_of(inside) && !inside.contains(' ');
    if (!is_closed || !is_key) return {};
  }
  if (is_closed) {
    end = kLabel.run_end(text, end + closing + kEnd.size());
    if (text.substr(end).starts_with(kDashes)) end += kDashes.size();
  }
  return {Finding{near + opening, end, "private-key"}};
}

Look url_password_at(std::string_view text, std::size_t at) {
  // People leave # and ? unescaped in passwords.
  static constexpr CharSet kAuthority = kUrlSafe.with(".~%!$&*+=:@^#?(){}|;,");
  static constexpr CharSet kUser = kUrlSafe.with(".~%+@$={}");
  const std::size_t start = at + 3;
  const std::size_t colon = kUser.run_end(text, start) - start;
  if (char_at(text, start + colon) != ':') return {};
  const std::string_view authority = between(text, start, kAuthority.run_end(text, start));
  const std::size_t last_at = authority.rfind('@');
  if (last_at == std::string_view::npos || last_at <= colon + 1) return {};

  const std::string_view password = between(authority, colon + 1, last_at);
  // As in http://host:8080?to=kim@mail.example.
  const std::size_t port_end = kDigits.run_end(password, 0);
  const bool is_port =
      port_end > 0 && std::string_view("?#,;").contains(char_at(password, port_end));
  if (is_port || is_placeholder(password)) return {};
  return {Finding{start + colon + 1, start + last_at, "url-password"}};
}

}  // namespace mantlet::output
