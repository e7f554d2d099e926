#include "tools/http/echo_filter.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/base64.h"
#include "base/text.h"
#include "base/uri.h"

namespace mantlet::tools::http {
namespace {

// A shorter one, such as `key=name`, is more likely a setting, and would riddle ordinary text.
constexpr std::size_t kMinCredentialBytes = 8;

bool names_credential(const std::string& name) {
  constexpr std::array kSigns{"auth",   "cookie",  "credential", "key",  "pass",
                              "secret", "session", "sig",        "token"};
  const std::string lowercase = base::to_lowercase(name);
  return std::ranges::any_of(kSigns, [&](const char* sign) { return lowercase.contains(sign); });
}

// The parts that a service might echo alone: a token without `Bearer`, a cookie, a password.
std::vector<std::string> parts_of(const std::string& name, const std::string& value) {
  std::vector<std::string> parts;
  if (base::to_lowercase(name) == "cookie") {
    for (const auto each : std::views::split(value, ';')) {
      const std::string_view cookie(each);
      parts.emplace_back(cookie.substr(cookie.find('=') + 1));
    }
    return parts;
  }
  parts.push_back(value.substr(value.find(' ') + 1));
  if (base::to_lowercase(value).starts_with("basic ")) {
    const std::string pair = base::from_base64(parts[0], base::Base64::Standard).value_or("");
    // Some services take the key as the user's name, with no password.
    const std::size_t colon = pair.find(':');
    parts.push_back(pair.ends_with(':') ? pair.substr(0, colon) : pair.substr(colon + 1));
  }
  return parts;
}

// As PHP writes it in JSON, which may reach us inside a text.
std::string with_escaped_slashes(std::string_view secret) {
  std::string text;
  for (const char each : secret) {
    if (each == '/') text += '\\';
    text += each;
  }
  return text;
}

}  // namespace

EchoFilter::EchoFilter(std::vector<std::string> secrets, const net::Parameters& constants) {
  for (const auto& [name, value] : constants) {
    if (!names_credential(name)) continue;
    for (std::string& part : parts_of(name, value)) {
      if (part.size() >= kMinCredentialBytes) secrets.push_back(std::move(part));
    }
  }
  for (std::size_t index = 0, count = secrets.size(); index < count; ++index) {
    secrets.push_back(base::percent_encoded(secrets[index]));
    if (secrets[index].contains('/')) secrets.push_back(with_escaped_slashes(secrets[index]));
  }
  if (secrets.empty()) return;
  const Json::Object options{{"redactBuiltInSecrets", false}};
  filter_.emplace(document::Node::of(options, "http"), secrets);
}

std::optional<std::string> EchoFilter::redact(output::Content::Form form,
                                              std::string_view text) const {
  if (!filter_) return std::nullopt;
  return filter_->redact({.form = form, .data = text});
}

std::string EchoFilter::redacted(output::Content::Form form, std::string text) const {
  auto replacement = redact(form, text);
  return replacement ? std::move(*replacement) : std::move(text);
}

}  // namespace mantlet::tools::http
