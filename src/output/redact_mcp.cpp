// Redacts the body of an MCP message. Rules for fields and paths apply only to the documents that
// it carries, since `field: text` or `field: name` would otherwise break the protocol's own shape.

#include <algorithm>
#include <array>

#include "base/base64.h"
#include "base/text.h"
#include "output/filter.h"
#include "output/redactor.h"

namespace mantlet::output {
namespace {

constexpr std::array<std::string_view, 4> kDocuments{"structuredContent", "_meta", "data", "input"};
constexpr std::array<std::string_view, 3> kSchemas{"inputSchema", "outputSchema",
                                                   "requestedSchema"};

bool is_media(const Json& block) {
  const Json* type = block.find("type");
  return type != nullptr && (*type == "image" || *type == "audio");
}

class McpWalk {
 public:
  explicit McpWalk(Redactor& redactor) : redactor_(redactor) {}

  bool has_changed() const { return has_changed_; }

  // Within a schema, keys are the tool's own words and mean nothing to the protocol.
  void visit(Json& json, bool is_in_schema) {
    if (json.is_string()) return replace(json, redact_text(json.as_string()));
    if (json.is_array()) {
      for (Json& item : json.items())
        visit(item, is_in_schema);
    }
    if (!json.is_object()) return;
    const bool has_media = is_media(json);
    for (auto& [key, value] : json.members()) {
      if (is_in_schema || std::ranges::contains(kSchemas, key)) {
        visit(value, true);
      } else if (value.is_string() && (key == "blob" || (key == "data" && has_media))) {
        replace(value, redact_base64(value.as_string()));
      } else if (!value.is_string() && std::ranges::contains(kDocuments, key)) {
        redact_document(value);
      } else {
        visit(value, false);
      }
    }
    redact_keys(json.members());
  }

 private:
  void replace(Json& json, std::optional<std::string> text) {
    if (!text) return;
    json = std::move(*text);
    has_changed_ = true;
  }

  std::optional<std::string> recorded(std::optional<Rewritten> rewritten) {
    if (!rewritten) return std::nullopt;
    redactor_.record(*rewritten);
    return std::move(rewritten->text);
  }

  // Most servers send their data as JSON inside a text.
  std::optional<std::string> redact_text(std::string_view text) {
    const std::string_view unmarked = base::without_byte_order_mark(text);
    if (is_json_container(unmarked)) return redact_json(unmarked, redactor_);
    return recorded(redactor_.rewrite(text));
  }

  std::optional<std::string> redact_base64(const std::string& text) {
    // Clients take line breaks and missing padding.
    std::string compact = text;
    std::erase_if(compact, [](char c) { return c == '\n' || c == '\r' || c == ' ' || c == '\t'; });
    compact.append((4 - compact.size() % 4) % 4, '=');
    const auto bytes = base::from_base64(compact, base::Base64::Standard);
    if (!bytes) return redact_text(text);
    const auto redacted =
        base::is_utf8(*bytes) ? redact_text(*bytes) : recorded(redactor_.mask(*bytes));
    if (!redacted) return std::nullopt;
    return base::to_base64(*redacted, base::Base64::Standard);
  }

  void redact_document(Json& document) {
    const std::optional<std::string> redacted = redact_json(document.dump(), redactor_);
    if (!redacted) return;
    document = Json::parse_exact(*redacted);
    has_changed_ = true;
  }

  void redact_keys(Json::Object& members) {
    std::vector<std::string*> changed;
    std::vector<std::string> unchanged;
    for (auto& [key, value] : members) {
      if (auto renamed = recorded(redactor_.rewrite(key))) {
        key = std::move(*renamed);
        changed.push_back(&key);
      } else {
        unchanged.push_back(key);
      }
    }
    if (changed.empty()) return;
    make_distinct(changed, unchanged);
    has_changed_ = true;
  }

  Redactor& redactor_;
  bool has_changed_ = false;
};

}  // namespace

std::optional<std::string> redact_mcp(std::string_view json, Redactor& redactor) {
  Json body = Json::parse_exact(json);
  McpWalk walk(redactor);
  walk.visit(body, false);
  return walk.has_changed() ? std::optional(body.dump()) : std::nullopt;
}

}  // namespace mantlet::output
