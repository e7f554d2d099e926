#include "webhooks/endpoint.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <format>

#include "base/base64.h"
#include "base/crypto.h"
#include "base/text.h"
#include "net/url.h"

namespace mantlet::webhooks {
namespace {

using document::Node;

constexpr std::size_t kMaxEndpoints = 256;
constexpr std::size_t kMaxNameBytes = 64;
constexpr std::size_t kMaxSecrets = 8;
// The specification's least.
constexpr std::size_t kMinKeyBytes = 24;
constexpr std::size_t kMaxRetries = 100;
constexpr double kMaxRetrySeconds = 7 * 24 * 60 * 60;
constexpr std::int64_t kMaxKeepSeconds = 365LL * 24 * 60 * 60;
constexpr std::array kEvents{kApprovalPending, kRunFinished};
// Three quick ones for a hiccup, and then the specification's, which last for three days.
constexpr std::array kUsualRetrySeconds{1,     5,     30,    300,   1800, 7200,
                                        18000, 36000, 50400, 72000, 86400};

std::vector<Node> endpoint_nodes(const Node& section) {
  if (section.json().is_null()) return {};
  if (!section.json().is_array()) section.fail("Give a list, each with a `url` and a `secret`.");
  std::vector<Node> nodes = section.items();
  if (nodes.size() > kMaxEndpoints) {
    section.fail(std::format("There can be at most {} webhooks.", kMaxEndpoints));
  }
  for (const Node& node : nodes) {
    if (!node.json().is_object()) node.fail("Give a mapping with a `url` and a `secret`.");
    node.allow_keys({"name", "url", "secret", "events", "tenant", "headers", "includeValues",
                     "timeoutMs", "retrySeconds", "maxConcurrent", "keepSeconds",
                     "allowInsecureHttp"});
  }
  return nodes;
}

std::string read_name(const Node& written) {
  const auto given = written.find("name");
  if (!given) {
    const auto tenant = written.find("tenant");
    const Json identity = Json::Array{written.at("url").text(), tenant ? tenant->text() : ""};
    return "ep_" + base::to_hex(base::sha256(identity.dump()).substr(0, 6));
  }
  const auto is_plain = [](unsigned char each) {
    return each < 0x80 && (std::isalnum(each) != 0 || each == '-' || each == '_' || each == '.');
  };
  const std::string& name = given->text();
  if (name.empty() || name.size() > kMaxNameBytes || !std::ranges::all_of(name, is_plain)) {
    given->fail(std::format("A name has 1 to {} letters, digits, `-`, `_` or `.`.", kMaxNameBytes));
  }
  return name;
}

// A variable that was filled from a file often ends in a line break.
std::string_view trimmed_text(const Node& node) {
  const std::string_view text = node.text();
  return text.substr(0, text.find_last_not_of(" \r\n") + 1);
}

std::string read_url(const Node& endpoint) {
  const Node node = endpoint.at("url");
  const auto url = net::Url::parse(trimmed_text(node));
  if (!url) node.fail("Give an https:// URL. A user and password belong in `headers`.");
  const auto allowance = endpoint.find("allowInsecureHttp");
  const bool allows_http = allowance && allowance->boolean();
  if (!url->is_secure && !url->is_loopback() && !allows_http) {
    node.fail("Others could read what is sent here. Use https://, or set allowInsecureHttp: true.");
  }
  return url->text();
}

std::string read_key(const Node& secret) {
  constexpr std::string_view kPrefix = "whsec_";
  const std::string_view text = secret.json().is_string() ? trimmed_text(secret) : "";
  std::optional<std::string> key;
  if (text.starts_with(kPrefix)) {
    std::string padded(text.substr(kPrefix.size()));
    padded.append((4 - padded.size() % 4) % 4, '=');
    key = base::from_base64(padded, base::Base64::Standard);
  }
  if (!key || key->size() < kMinKeyBytes) {
    secret.fail(
        std::format("A secret is whsec_ and the base64 of at least {} bytes. Make one with: "
                    "echo whsec_$(openssl rand -base64 32)",
                    kMinKeyBytes));
  }
  return *key;
}

std::vector<std::string> read_keys(const Node& node) {
  if (!node.json().is_array()) return {read_key(node)};
  std::vector<std::string> keys;
  for (const Node& secret : node.items()) {
    keys.push_back(read_key(secret));
  }
  if (keys.empty() || keys.size() > kMaxSecrets) {
    node.fail(std::format("Give 1 to {} secrets.", kMaxSecrets));
  }
  return keys;
}

net::Headers read_headers(const Node& node) {
  constexpr auto kOwn = std::to_array<std::string_view>(
      {"content-type", "webhook-id", "webhook-signature", "webhook-timestamp"});
  if (!node.json().is_object()) node.fail("Give a mapping of names to values.");
  net::Headers headers;
  for (const auto& [name, value] : node.members()) {
    if (!base::is_header_name(name)) value.fail("This is not a header's name.");
    if (net::is_reserved_header(name) || std::ranges::contains(kOwn, base::to_lowercase(name))) {
      value.fail("Mantlet writes this header by itself.");
    }
    if (!value.json().is_string() || !net::is_header_value(trimmed_text(value))) {
      value.fail("Give a string with no line break or control character.");
    }
    headers.emplace_back(name, trimmed_text(value));
  }
  return headers;
}

std::vector<std::string> read_events(const std::optional<Node>& node) {
  if (!node) return {kEvents.begin(), kEvents.end()};
  std::vector<std::string> events;
  for (const Node& event : node->items()) {
    events.emplace_back(kEvents.at(event.choice(kEvents)));
  }
  if (events.empty()) node->fail("Name an event, or leave this out for all of them.");
  return events;
}

std::vector<base::Milliseconds> read_retry_pauses(const std::optional<Node>& node) {
  std::vector<base::Milliseconds> pauses;
  if (!node) {
    for (const int seconds : kUsualRetrySeconds) {
      pauses.emplace_back(std::chrono::seconds(seconds));
    }
    return pauses;
  }
  for (const Node& item : node->items()) {
    const double seconds = item.number();
    if (seconds < 0 || seconds > kMaxRetrySeconds) {
      item.fail(std::format("A pause is from 0 to {} seconds.", kMaxRetrySeconds));
    }
    pauses.emplace_back(std::llround(1000 * seconds));
  }
  if (pauses.size() > kMaxRetries) {
    node->fail(std::format("There can be at most {} retries.", kMaxRetries));
  }
  return pauses;
}

Endpoint read_endpoint(std::string name, const Node& node) {
  Endpoint endpoint{.name = std::move(name),
                    .url = read_url(node),
                    .keys = read_keys(node.at("secret")),
                    .events = read_events(node.find("events")),
                    .retry_pauses = read_retry_pauses(node.find("retrySeconds"))};
  if (const auto headers = node.find("headers")) endpoint.headers = read_headers(*headers);
  if (const auto tenant = node.find("tenant")) {
    if (tenant->text().empty()) tenant->fail("Name a tenant, or leave this out for all of them.");
    endpoint.tenant = tenant->text();
  }
  if (const auto values = node.find("includeValues")) endpoint.includes_values = values->boolean();
  if (const auto timeout = node.find("timeoutMs")) {
    endpoint.timeout = base::Milliseconds(timeout->integer(1, 300'000));
  }
  if (const auto most = node.find("maxConcurrent")) {
    endpoint.max_concurrent = static_cast<std::size_t>(most->integer(1, 64));
  }
  if (const auto time = node.find("keepSeconds")) {
    endpoint.kept_for = std::chrono::seconds(time->integer(1, kMaxKeepSeconds));
  }
  return endpoint;
}

}  // namespace

bool Endpoint::wants(std::string_view type, std::string_view owner) const {
  return std::ranges::contains(events, type) && (!tenant || *tenant == owner);
}

std::vector<std::string> read_names(const Node& written) {
  std::vector<std::string> names;
  for (const Node& node : endpoint_nodes(written)) {
    std::string name = read_name(node);
    if (std::ranges::contains(names, name)) {
      node.fail(
          "An earlier webhook has this `name`, or this `url` and no name. Give each its own.");
    }
    names.push_back(std::move(name));
  }
  return names;
}

std::vector<Endpoint> read_endpoints(const Node& written, const Node& expanded) {
  const std::vector<std::string> names = read_names(written);
  std::vector<Endpoint> endpoints;
  for (const Node& node : endpoint_nodes(expanded)) {
    endpoints.push_back(read_endpoint(names.at(endpoints.size()), node));
  }
  return endpoints;
}

}  // namespace mantlet::webhooks
