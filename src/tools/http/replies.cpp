#include "tools/http/replies.h"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "base/base64.h"
#include "base/text.h"
#include "base/uri.h"

namespace mantlet::tools::http {
namespace {

using Form = output::Content::Form;

constexpr std::size_t kMaxExcerptBytes = 2000;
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

output::Filter filter_for(std::vector<std::string> secrets, const net::Parameters& constants) {
  for (const auto& [name, value] : constants) {
    if (!names_credential(name)) continue;
    for (std::string& part : parts_of(name, value)) {
      if (part.size() >= kMinCredentialBytes) secrets.push_back(std::move(part));
    }
  }
  for (std::size_t index = 0, count = secrets.size(); index < count; ++index) {
    secrets.push_back(base::percent_encoded(secrets[index]));
  }
  const Json::Object options{{"redactBuiltInSecrets", false}};
  return output::Filter(document::Node::of(options, "http"), secrets);
}

// Written anew, so that an escape such as `\/` hides no secret.
std::optional<std::string> as_json(const net::Reply& reply) {
  const std::string type = reply.media_type();
  if (type != "application/json" && !type.ends_with("+json")) return std::nullopt;
  try {
    return Json::parse(base::without_byte_order_mark(reply.body)).dump();
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

bool is_text(const net::Reply& reply) {
  return reply.media_type().starts_with("text/") ||
         (base::is_utf8(reply.body) && !reply.body.contains('\0'));
}

std::string as_text(const net::Reply& reply) {
  return base::to_bounded_utf8(base::without_byte_order_mark(reply.body), 3 * reply.body.size());
}

const char* code_of(net::Failure::Cause cause) {
  switch (cause) {
    using enum net::Failure::Cause;
    case Unreachable:
      return "http.unreachable";
    case TimedOut:
      return "http.timeout";
    case TooLarge:
      return "http.output_limit";
    case Stopped:
      return "http.cancelled";
    case Broken:
      break;
  }
  return "http.broken";
}

}  // namespace

Replies::Replies(std::vector<std::string> secrets, const net::Parameters& constants)
    : filter_(filter_for(std::move(secrets), constants)) {}

Json Replies::to_result(const net::Reply& reply) const {
  if (reply.body.empty()) return {};
  if (auto json = as_json(reply)) return Json::parse(redacted(Form::Json, std::move(*json)));
  if (is_text(reply)) return redacted(Form::Text, as_text(reply));
  // As base64 it would slip past the output filter.
  return Json::Object{{"mediaType", redacted(Form::Text, reply.media_type())},
                      {"size", reply.body.size()}};
}

Error Replies::to_error(const net::Reply& reply) const {
  std::string message = std::format("The service answered with status {}", reply.status);
  if (reply.status / 100 == 3 && reply.header("Location")) {
    message += ", a redirect that leads to another origin or would change the request.";
  } else if (reply.body.empty() || !is_text(reply)) {
    message += '.';
  } else {
    // It is cut last, since half of a secret would not be recognised.
    const std::string body = redacted(Form::Text, as_json(reply).value_or(as_text(reply)));
    message += ": " + base::to_bounded_utf8(body, kMaxExcerptBytes);
  }
  return Error(std::move(message), std::format("http.status_{}", reply.status));
}

Error Replies::to_error(const net::Failure& failure) const {
  return Error(redacted(Form::Text, failure.what()), code_of(failure.cause));
}

std::string Replies::redacted(Form form, std::string text) const {
  auto replacement = filter_.redact({.form = form, .data = text});
  return replacement ? std::move(*replacement) : std::move(text);
}

}  // namespace mantlet::tools::http
