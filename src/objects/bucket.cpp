#include "objects/bucket.h"

#include <boost/hash2/md5.hpp>
#include <format>
#include <map>

#include "base/base64.h"
#include "base/uri.h"
#include "objects/exchange.h"
#include "objects/signature.h"
#include "objects/xml.h"

namespace mantlet::objects {
namespace {

// Servers that start together share it, so a crash leaves no more than one behind.
constexpr const char* kProbeKey = "mantlet-probe";

// A bucket with a retention period takes no upload without it.
std::string content_md5(std::string_view body) {
  boost::hash2::md5_128 hash;
  hash.update(body.data(), body.size());
  const auto digest = hash.result();
  return base::to_base64(std::string(digest.begin(), digest.end()), base::Base64::Standard);
}

bool is_success(const net::Reply& reply) {
  return reply.status / 100 == 2;
}

std::string code_of(const net::Reply& reply) {
  return is_success(reply) ? "" : Xml(reply.body).text("Error/Code");
}

// A 404 alone might be a proxy's, or be about the bucket.
bool lacks_key(const net::Reply& reply) {
  return reply.status == 404 && code_of(reply) == "NoSuchKey";
}

std::string_view meaning_of(const net::Reply& reply, const std::string& code) {
  constexpr std::string_view kRefused = "it refuses the server's credentials";
  constexpr std::string_view kWrongRegion = "the bucket is in another region than AWS_REGION";
  static const std::map<std::string_view, std::string_view> meanings{
      {"AccessDenied", "the server's credentials do not allow this"},
      {"AuthorizationHeaderMalformed", kWrongRegion},
      {"ExpiredToken", "the server's credentials have expired"},
      {"IllegalLocationConstraintException", kWrongRegion},
      {"InvalidAccessKeyId", kRefused},
      {"InvalidObjectState", "an object is in an archive's storage class"},
      {"InvalidToken", kRefused},
      {"NoSuchBucket", "there is no such bucket"},
      {"PermanentRedirect", kWrongRegion},
      {"RequestTimeTooSkewed", "its clock and the server's are too far apart"},
      {"SignatureDoesNotMatch", kRefused},
  };
  if (const auto known = meanings.find(code); known != meanings.end()) return known->second;
  if (reply.status == 401 || reply.status == 403) return kRefused;
  if (reply.status == 429 || reply.status >= 500) return "it is failing or overloaded";
  return "its answer is unexpected";
}

}  // namespace

std::string Bucket::target_of(const std::string& key) const {
  std::string target = settings_.url.target;
  for (const char each : settings_.prefix + key) {
    target += each == '/' ? "/" : base::percent_encoded({&each, 1});
  }
  return target;
}

net::Reply Bucket::send(const char* method, const std::string& target, std::string_view body,
                        const std::stop_token& stop) {
  Signable request{.method = method, .url = settings_.url, .body = body};
  request.url.target = target;
  if (request.method == "PUT") request.headers.emplace_back("content-md5", content_md5(body));
  const auto prepare = [&] {
    const Credentials credentials = credentials_.get(stop);
    return net::Request{
        .method = method,
        .url = request.url.text(),
        .headers = sign(request, credentials, settings_.region, base::wall_time_ms()),
        .body = std::string(body)};
  };
  net::Reply reply = exchange(client_, "it", prepare, stop);
  if (code_of(reply) != "ExpiredToken") return reply;
  credentials_.renew_soon();
  return exchange(client_, "it", prepare, stop);
}

void Bucket::fail(const net::Reply& reply) const {
  const Xml xml(reply.body);
  const std::string code = xml.text("Error/Code");
  const std::string named = xml.text("Error/Region");
  const std::string region = safe_word(reply.header("x-amz-bucket-region").value_or(named));
  if (!region.empty() && region != settings_.region && reply.status < 403) {
    throw Unavailable(std::format("the bucket is in the region {}, and AWS_REGION is {}", region,
                                  settings_.region));
  }
  const std::string cause = std::format("{} ({})", meaning_of(reply, code), describe(reply, code));
  if (reply.status == 403) throw Forbidden(cause);
  throw Unavailable(cause);
}

void Bucket::put(const std::string& key, std::string_view bytes, const std::stop_token& stop) {
  const net::Reply reply = send("PUT", target_of(key), bytes, stop);
  if (!is_success(reply)) fail(reply);
  // Whatever else answers 200 at this address has stored nothing.
  if (!reply.header("ETag")) throw Unavailable("it answers unlike S3, with no ETag for an upload");
}

std::optional<std::string> Bucket::get(const std::string& key, const std::stop_token& stop) {
  net::Reply reply = send("GET", target_of(key), "", stop);
  if (lacks_key(reply)) return std::nullopt;
  if (reply.status != 200) fail(reply);
  // A gateway's own page must not be taken for a damaged object.
  if (reply.media_type() == "text/html" && !reply.header("ETag")) fail(reply);
  return std::move(reply.body);
}

void Bucket::remove(const std::string& key, const std::stop_token& stop) {
  const net::Reply reply = send("DELETE", target_of(key), "", stop);
  if (!is_success(reply) && !lacks_key(reply)) fail(reply);
}

void Bucket::list(const std::string& start, const OnPage& on_page, const std::stop_token& stop) {
  const std::string prefix = settings_.prefix + start;
  std::string token;
  while (true) {
    net::Parameters query{{"list-type", "2"}, {"prefix", prefix}};
    if (!token.empty()) query.emplace_back("continuation-token", token);
    const net::Reply reply = send("GET", net::with_query(settings_.url.target, query), "", stop);
    const Xml xml(reply.body);
    if (reply.status != 200 || !xml.has("ListBucketResult")) fail(reply);

    std::vector<std::string> keys;
    for (const std::string& key : xml.texts("ListBucketResult/Contents/Key")) {
      if (key.starts_with(prefix)) keys.push_back(key.substr(prefix.size()));
    }
    on_page(keys);
    if (xml.text("ListBucketResult/IsTruncated") != "true") return;
    std::string next = xml.text("ListBucketResult/NextContinuationToken");
    if (next.empty() || next == token) throw Unavailable("its list of objects does not advance");
    token = std::move(next);
  }
}

void Bucket::probe(const std::stop_token& stop) {
  // First, since some services make a missing bucket for an upload.
  list(kProbeKey, [](const std::vector<std::string>&) {}, stop);
  put(kProbeKey, "probe", stop);
  get(kProbeKey, stop);
  remove(kProbeKey, stop);
}

}  // namespace mantlet::objects
