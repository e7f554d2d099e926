#include "tools/http/replies.h"

#include <format>
#include <map>

#include "base/text.h"
#include "value/json_text.h"

namespace mantlet::tools::http {
namespace {

using Form = output::Content::Form;

constexpr std::size_t kMaxQuotedBytes = 2000;

// Unlike Json::parse_exact it takes a key twice, and the last counts.
// `in` holds valid JSON.
Json read_keeping_digits(value::JsonScanner& in) {
  if (in.accept('[')) {
    Json::Array items;
    for (; !in.accept(']'); in.accept(',')) {
      items.push_back(read_keeping_digits(in));
    }
    return items;
  }
  if (in.accept('{')) {
    Json::Object members;
    std::map<std::string, std::size_t> places;
    for (; !in.accept('}'); in.accept(',')) {
      std::string key = value::unescape(in.raw_string());
      in.expect(':');
      const auto [place, is_new] = places.try_emplace(key, members.size());
      if (is_new) members.emplace_back(std::move(key), nullptr);
      members[place->second].second = read_keeping_digits(in);
    }
    return members;
  }
  if (in.peek() == '"') return value::unescape(in.raw_string());
  if (in.accept("null")) return nullptr;
  if (in.accept("true")) return true;
  if (in.accept("false")) return false;
  return Json::parse_exact(in.raw_number());
}

Json parse_keeping_digits(std::string_view text) {
  try {
    return Json::parse_exact(text);
  } catch (const std::invalid_argument&) {
    // This throws if it is no JSON at all, or is nested too deeply.
    Json::parse(text);
    value::JsonScanner in(text);
    return read_keeping_digits(in);
  }
}

// Written anew, so that an escape such as `\/` hides no secret.
std::optional<std::string> as_json(const net::Reply& reply) {
  const std::string type = reply.media_type();
  if (type != "application/json" && !type.ends_with("+json")) return std::nullopt;
  try {
    return parse_keeping_digits(base::without_byte_order_mark(reply.body)).dump();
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
    : filter_(std::move(secrets), constants) {}

Json Replies::to_result(const net::Reply& reply) const {
  if (reply.body.empty()) return {};
  if (auto json = as_json(reply))
    return Json::parse_exact(filter_.redacted(Form::Json, std::move(*json)));
  if (is_text(reply)) return filter_.redacted(Form::Text, as_text(reply));
  // As base64 it would slip past the output filter.
  return Json::Object{{"mediaType", filter_.redacted(Form::Text, reply.media_type())},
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
    const std::string body = filter_.redacted(Form::Text, as_json(reply).value_or(as_text(reply)));
    message += ": " + base::to_bounded_utf8(body, kMaxQuotedBytes);
  }
  return Error(std::move(message), std::format("http.status_{}", reply.status));
}

Error Replies::to_error(const net::Failure& failure) const {
  return Error(filter_.redacted(Form::Text, failure.what()), code_of(failure.cause));
}

}  // namespace mantlet::tools::http
