// Puts a call's arguments into an HTTP request. Each stays one value: it cannot change the host,
// leave its segment of the path, or add a parameter or a header.

#pragma once

#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "document/document.h"
#include "net/client.h"
#include "net/url.h"
#include "tools/http/names.h"
#include "tools/placeholders.h"

namespace mantlet::tools {

class RequestTemplate {
 public:
  // Of a tool's settings, whose schema has been checked. Throws document::Invalid.
  RequestTemplate(const document::Node& tool, const std::vector<std::string>& secrets);

  // Throws Error.
  net::Request fill(const Json& arguments, const std::string& idempotency_key) const;

  // What the placeholders say of the arguments, for a tool that has no schema.
  Json implied_schema() const;
  // The fixed text of the headers and the query's parameters, by name.
  net::Parameters constants() const;
  // Whether it is a POST or a PATCH in which the call's idempotency key has no place.
  bool acts_without_key() const;

 private:
  using Fields = std::vector<std::pair<std::string, Word>>;

  // JSON whose strings may hold placeholders.
  struct Body {
    using Items = std::vector<Body>;
    using Members = std::vector<std::pair<std::string, Body>>;
    std::variant<Json, Word, Items, Members> content;
  };

  Word read(const document::Node& node, const std::vector<std::string>& secrets);
  void read_url(const document::Node& node, const Word& url);
  void read_header(const std::string& name, const document::Node& node, Word word);
  Body read_body(const document::Node& node, const std::vector<std::string>& secrets);
  void check_text_body(const document::Node& node) const;

  Json::Object unplaced(const Json& arguments) const;
  std::string fill_query(const Json& values, const Json::Object& more) const;
  net::Headers fill_headers(const Json& values) const;
  net::Parameters to_form(const Json::Object& members) const;
  static std::optional<Json> fill_body(const Body& body, const Json& values);

  Parameters parameters_;
  // Whether arguments that the schema does not list may be sent.
  bool takes_others_ = true;
  // The names that some placeholder has.
  std::set<std::string> placed_;
  // The input schema, with the placeholders as its properties if it lists none.
  Json spellings_ = Json::Object{};
  http::ReservedNames reserved_;
  std::string method_ = "GET";
  std::string origin_;
  std::vector<Word> segments_;
  // Each is a whole `name=value`, under its decoded name.
  Fields query_;
  Fields headers_;
  std::optional<Body> body_;
  bool is_form_ = false;
  // Whether it has a Content-Type that is not JSON.
  bool takes_text_ = false;
};

}  // namespace mantlet::tools
