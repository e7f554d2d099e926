#include "tools/http/request_template.h"

#include <algorithm>
#include <array>

#include "base/overloaded.h"
#include "base/text.h"
#include "base/uri.h"
#include "mantlet/error.h"
#include "tools/http/values.h"

namespace mantlet::tools {
namespace {

using document::Node;
using namespace http;

constexpr const char* kKeyName = "idempotencyKey";
constexpr std::array<std::string_view, 6> kMethods{"GET", "HEAD", "DELETE", "POST", "PUT", "PATCH"};
// Servers refuse an address or a header long before this.
constexpr std::size_t kMaxHeadBytes = 64 * 1024;

// Cuts at each of the first `most` separators in the word's own text.
std::vector<Word> split(const Word& word, char separator, std::size_t most = SIZE_MAX) {
  std::vector<Word> parts(1);
  for (Piece piece : word) {
    for (std::size_t at = piece.text.find(separator);
         at != std::string::npos && parts.size() <= most; at = piece.text.find(separator)) {
      parts.back().emplace_back(piece.text.substr(0, at));
      parts.emplace_back();
      piece.text.erase(0, at + 1);
    }
    parts.back().push_back(std::move(piece));
  }
  return parts;
}

}  // namespace

RequestTemplate::RequestTemplate(const Node& tool, const std::vector<std::string>& secrets)
    : parameters_(tool) {
  parameters_.known[kKeyName] = {};
  if (parameters_.is_complete) {
    const Json& schema = tool.json().at("inputSchema");
    takes_others_ = schema.find("additionalProperties") != nullptr ||
                    schema.find("patternProperties") != nullptr;
  }
  if (const auto method = tool.find("method")) method_ = kMethods.at(method->choice(kMethods));
  read_url(tool.at("url"), read(tool.at("url"), secrets));
  if (const auto headers = tool.find("headers")) {
    for (const auto& [name, value] : headers->members()) {
      read_header(name, value, read(value, secrets));
    }
  }
  if (const auto body = tool.find("body")) {
    if (method_ == "GET" || method_ == "HEAD") body->fail("A " + method_ + " has no body.");
    body_ = read_body(*body, secrets);
    check_text_body(*body);
  }
  if (const Json* schema = tool.json().find("inputSchema"); schema && schema->is_object()) {
    spellings_ = *schema;
  }
  if (!parameters_.is_complete) spellings_.set("properties", implied_schema().take("properties"));
}

// A lone placeholder is no text: it stands for whatever value it is given.
void RequestTemplate::check_text_body(const Node& node) const {
  const Word* word = std::get_if<Word>(&body_->content);
  if (word == nullptr || sole_placeholder(*word) != nullptr || (takes_text_ && !is_form_)) return;
  node.fail(
      "This text would be encoded again. Write JSON or a form as a mapping, such as "
      "{id: \"{id}\"}, or give text a Content-Type such as text/plain.");
}

Word RequestTemplate::read(const Node& node, const std::vector<std::string>& secrets) {
  Word word = read_word(node, parameters_, secrets);
  for (const Piece& piece : word) {
    if (piece.parameter) placed_.insert(piece.text);
  }
  return word;
}

void RequestTemplate::read_url(const Node& node, const Word& url) {
  if (node.text().contains('#'))
    node.fail("A fragment is never sent. For \"#\" itself, write %23.");
  const std::vector<Word> halves = split(url, '?', 1);
  // The scheme, nothing, the host, and then the path.
  const std::vector<Word> parts = split(halves[0], '/');
  const auto is_text = [&](std::size_t index) { return parts[index].size() == 1; };
  if (parts.size() >= 3 && !(is_text(0) && is_text(1) && is_text(2))) {
    node.fail("An argument cannot choose the host. Placeholders belong in the path or the query.");
  }
  const auto start = net::Url::parse(
      parts.size() < 3 ? "" : parts[0][0].text + '/' + parts[1][0].text + '/' + parts[2][0].text);
  if (!start)
    node.fail("Give an http:// or https:// URL. A user and password belong in `headers`.");
  origin_ = start->origin();
  segments_.assign(parts.begin() + 3, parts.end());

  if (halves.size() == 1) return;
  for (Word& part : split(halves[1], '&')) {
    const std::string& text = part[0].text;
    if (part.size() > 1 && !text.contains('=')) {
      node.fail("In a query, a placeholder can only be a value, as in name={name}.");
    }
    std::string name = base::percent_decoded(text.substr(0, text.find('=')));
    if (text.empty()) continue;
    reserved_.add(name);
    query_.emplace_back(std::move(name), std::move(part));
  }
}

void RequestTemplate::read_header(const std::string& name, const Node& node, Word word) {
  if (!base::is_header_name(name)) node.fail("This is not a header's name.");
  if (net::is_reserved_header(name)) node.fail("Mantlet writes this header by itself.");
  if (!std::ranges::all_of(word, net::is_header_value, &Piece::text)) {
    node.fail("A header cannot hold a line break or a control character.");
  }
  if (base::to_lowercase(name) == "content-type") {
    if (word.size() > 1) node.fail("An argument cannot choose how the body is read.");
    is_form_ = base::to_lowercase(word[0].text).starts_with("application/x-www-form-urlencoded");
    takes_text_ = !base::to_lowercase(word[0].text).contains("json");
  }
  headers_.emplace_back(name, std::move(word));
}

RequestTemplate::Body RequestTemplate::read_body(const Node& node,
                                                 const std::vector<std::string>& secrets) {
  if (node.json().is_string()) return {read(node, secrets)};
  if (node.json().is_array()) {
    Body::Items items;
    for (const Node& item : node.items()) {
      items.push_back(read_body(item, secrets));
    }
    return {std::move(items)};
  }
  if (!node.json().is_object()) return {node.json()};
  Body::Members members;
  for (const auto& [name, member] : node.members()) {
    members.emplace_back(name, read_body(member, secrets));
  }
  return {std::move(members)};
}

net::Request RequestTemplate::fill(const Json& arguments,
                                   const std::string& idempotency_key) const {
  if (!arguments.is_object()) {
    throw Error("Give the arguments as one object, such as {id: 7}.", "http.arg_invalid");
  }
  check_letter_case(spellings_, arguments);
  Json values = arguments;
  values.set(kKeyName, idempotency_key);
  Json::Object rest = unplaced(arguments);
  const bool carries_body = body_ || method_ == "POST" || method_ == "PUT" || method_ == "PATCH";

  net::Request request{.method = method_, .url = origin_, .headers = fill_headers(values)};
  for (const Word& segment : segments_) {
    request.url += '/' + to_segment(segment, values);
  }
  request.url += fill_query(values, carries_body ? Json::Object() : rest);
  std::size_t head_bytes = request.url.size();
  for (const auto& [name, value] : request.headers) {
    head_bytes += value.size();
  }
  if (head_bytes > kMaxHeadBytes) {
    throw Error("The arguments make the URL and headers longer than 64 KiB.", "http.arg_invalid");
  }
  if (!carries_body) return request;

  const Json body = body_ ? fill_body(*body_, values).value_or(Json()) : Json(std::move(rest));
  if (body.is_null()) return request;
  if (is_form_ && !body.is_object()) throw Error("A form must be an object.", "http.arg_invalid");
  if (body_ && std::holds_alternative<Word>(body_->content) && body.is_object()) {
    for (const auto& [name, member] : body.as_object()) {
      reserved_.check(name);
    }
  }
  if (is_form_) {
    request.body = net::to_query(to_form(body.as_object()));
  } else {
    request.body = takes_text_ && body.is_string() ? body.as_string() : body.dump();
  }
  if (!net::find_header(request.headers, "Content-Type")) {
    request.headers.emplace_back("Content-Type", "application/json");
  }
  return request;
}

Json::Object RequestTemplate::unplaced(const Json& arguments) const {
  Json::Object rest;
  for (const auto& [name, value] : arguments.as_object()) {
    if (placed_.contains(name)) continue;
    if (!takes_others_ && !parameters_.known.contains(name)) {
      refuse(name, "is not one that inputSchema lists.");
    }
    // Whoever lists a name has chosen it, and may mean `page[size]` beside `page[after]`.
    if (!body_ && !parameters_.known.contains(name)) reserved_.check(name);
    rest.emplace_back(name, value);
  }
  return rest;
}

std::string RequestTemplate::fill_query(const Json& values, const Json::Object& more) const {
  std::string query;
  const auto add = [&](const std::string& part) { query += (query.empty() ? '?' : '&') + part; };
  for (const auto& [name, word] : query_) {
    std::ranges::for_each(to_query_parts(word, values), add);
  }
  if (const net::Parameters others = to_form(more); !others.empty()) add(net::to_query(others));
  return query;
}

net::Headers RequestTemplate::fill_headers(const Json& values) const {
  net::Headers headers;
  for (const auto& [name, word] : headers_) {
    if (auto text = to_header(name, word, values)) headers.emplace_back(name, std::move(*text));
  }
  if (!net::find_header(headers, "Accept")) {
    headers.emplace_back("Accept", "application/json, */*;q=0.8");
  }
  return headers;
}

net::Parameters RequestTemplate::to_form(const Json::Object& members) const {
  net::Parameters form;
  for (const auto& [name, value] : members) {
    if (value.is_null()) continue;
    const auto known = parameters_.known.find(name);
    const bool may_be_array =
        body_ || (known != parameters_.known.end() && known->second.may_be_array);
    for (std::string& text : to_texts(name, value, may_be_array)) {
      form.emplace_back(name, std::move(text));
    }
  }
  return form;
}

std::optional<Json> RequestTemplate::fill_body(const Body& body, const Json& values) {
  using Filled = std::optional<Json>;
  const auto fill_word = [&](const Word& word) -> Filled {
    const Piece* sole = sole_placeholder(word);
    if (sole == nullptr) return to_plain_text(word, values);
    // An explicit null is a value here: it is how a PATCH clears a field.
    if (const Json* given = values.find(sole->text)) return *given;
    if (!sole->parameter->is_optional) refuse(sole->text, "is missing.");
    return std::nullopt;
  };
  const auto fill_items = [&](const Body::Items& items) -> Filled {
    Json::Array filled;
    for (const Body& item : items) {
      if (auto value = fill_body(item, values)) filled.push_back(std::move(*value));
    }
    return filled;
  };
  const auto fill_members = [&](const Body::Members& members) -> Filled {
    Json::Object filled;
    for (const auto& [name, member] : members) {
      if (auto value = fill_body(member, values)) filled.emplace_back(name, std::move(*value));
    }
    return filled;
  };
  const auto as_it_is = [](const Json& constant) -> Filled { return constant; };
  return std::visit(base::Overloaded{as_it_is, fill_word, fill_items, fill_members}, body.content);
}

bool RequestTemplate::acts_without_key() const {
  return (method_ == "POST" || method_ == "PATCH") && !placed_.contains(kKeyName);
}

Json RequestTemplate::implied_schema() const {
  Json::Object properties;
  Json::Array required;
  for (const std::string& name : placed_) {
    if (name == kKeyName) continue;
    properties.emplace_back(name, Json::Object{});
    required.emplace_back(name);
  }
  return Json::Object{{"type", "object"},
                      {"properties", std::move(properties)},
                      {"required", std::move(required)},
                      {"additionalProperties", !body_}};
}

net::Parameters RequestTemplate::constants() const {
  net::Parameters found;
  for (const auto& [name, word] : headers_) {
    if (word.size() == 1) found.emplace_back(name, word[0].text);
  }
  for (const auto& [name, word] : query_) {
    const std::size_t equals = word[0].text.find('=');
    if (word.size() > 1 || equals == std::string::npos) continue;
    found.emplace_back(name, base::percent_decoded(word[0].text.substr(equals + 1)));
  }
  return found;
}

}  // namespace mantlet::tools
