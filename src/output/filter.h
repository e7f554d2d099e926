// Redacts and refuses what tools return. It keeps no state.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "document/document.h"

namespace mantlet::output {

struct Content {
  // Encoded is run-js-v1, and stays that when it is redacted. Mcp is the JSON of a message's body.
  enum class Form { Text, Json, Encoded, Bytes, Mcp };

  Form form;
  std::string_view data;
  // "json", "text", "binary" or "unknown". Empty to go by `media_type`, and then by the value.
  std::string_view content_type;
  std::string_view media_type;
  // What a tool returned is JSON unless it is bytes. A string may also pass as text.
  bool is_tool_result = false;
};

// `maxBytes` binds only what leaves for the application or the model.
enum class Recipient { Guest, Outside };

enum class ContentType { Json, Text, Binary, Unknown };

struct Redaction {
  std::string rule_id;
  // "field", "path", "pattern", "built_in_secret" or "configured_secret".
  std::string_view source;
  // Dotted. Empty for the whole value, and for the totals that follow the first hundred places.
  std::string path;
  std::size_t count = 0;
};

struct Summary {
  enum class Status { Allowed, Redacted, Denied };

  // Dvar's shape.
  Json to_json() const;

  Status status = Status::Allowed;
  ContentType content_type = ContentType::Unknown;
  std::size_t bytes = 0;
  std::optional<std::size_t> max_bytes;
  std::vector<Redaction> redactions;
  bool untrusted = false;
  // Of a denial.
  std::string denied_rule_id;
  std::string reason_code;
  std::string message;
};

struct Filtered {
  Summary summary;
  // In the form of the content. Present only if the status is Redacted.
  std::optional<std::string> replacement;
};

struct Options;

// Cheap to copy, and safe to share between threads.
class Filter {
 public:
  // `secrets` are redacted wherever they appear. Throws document::Invalid.
  explicit Filter(const document::Node& options, const std::vector<std::string>& secrets = {});

  // Throws std::exception if it cannot finish, as when a pattern hits its bound.
  Filtered apply(const Content& content, Recipient recipient) const;

  // The redactions alone: it refuses nothing. Returns nothing if nothing changed.
  std::optional<std::string> redact(const Content& content) const;

  // For an error's message or a console line, which have no content type. Returns it redacted and
  // cut to size, or a notice that says why it was withheld. It never throws.
  std::string screen(std::string_view text) const;

  // For a front end that must walk a value itself, as it must a thrown object: what replaces all
  // that lies at this path, if anything. `string` is that value, if it is a string.
  std::optional<std::string> replacement_at(std::span<const std::string> path,
                                            std::optional<std::string_view> string) const;

  // Whether it has `redact` rules, after which a value may no longer fit its schema.
  bool has_own_rules() const;

 private:
  std::shared_ptr<const Options> options_;
};

// Whether it is one JSON object or array.
bool is_json_container(std::string_view text);

}  // namespace mantlet::output
