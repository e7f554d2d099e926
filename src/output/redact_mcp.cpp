// Redacts the body of an MCP message. Rules for fields and paths apply only to the documents that
// it carries, since `field: text` or `field: name` would otherwise break the protocol's own shape.

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/base64.h"
#include "base/text.h"
#include "output/filter.h"
#include "output/redactor.h"

namespace mantlet::output {
namespace {

constexpr std::array<std::string_view, 5> kDocuments{"structuredContent", "toolResult", "_meta",
                                                     "data", "input"};
constexpr std::array<std::string_view, 3> kSchemas{"inputSchema", "outputSchema",
                                                   "requestedSchema"};
constexpr std::array<std::string_view, 5> kEnumerations{"type", "role", "level", "mode", "method"};
constexpr std::array<std::string_view, 5> kOfToolResults{"content", "structuredContent", "isError",
                                                         "_meta", "resultType"};
// Of JSON inside a string of JSON.
constexpr int kMaxLayers = 4;

// Such a word stays where it gives the message its shape, even if a secret happens to equal it.
bool is_plain_word(std::string_view text) {
  constexpr std::size_t kMaxBytes = 24;
  const auto is_plain = [](char c) { return base::is_letter(c) || c == '_' || c == '/'; };
  return text.size() <= kMaxBytes && std::ranges::all_of(text, is_plain);
}

bool holds_base64(const Json& block, std::string_view key, const Json& value) {
  if (!value.is_string() || (key != "blob" && key != "data")) return false;
  const Json* type = block.find("type");
  return key == "blob" || (type != nullptr && (*type == "image" || *type == "audio"));
}

// Each function returns whether it has changed anything, or else the new text.
class McpWalk {
 public:
  explicit McpWalk(Redactor& redactor) : redactor_(redactor) {}

  bool visit_body(Json& body) {
    const Json* content = body.is_object() ? body.find("content") : nullptr;
    if (content == nullptr || !content->is_array()) return visit(body, false);
    // What a tool's result has beyond the protocol's members is a document too.
    Json::Object& members = body.members();
    const auto rest = std::ranges::stable_partition(members, [](const auto& member) {
      return std::ranges::contains(kOfToolResults, member.first);
    });
    Json others = Json::Object(std::move_iterator(rest.begin()), std::move_iterator(rest.end()));
    members.erase(rest.begin(), rest.end());
    bool has_changed = visit(body, false);
    if (!others.as_object().empty()) has_changed |= redact_document(others);
    members.append_range(others.as_object());
    return has_changed;
  }

 private:
  // Within a schema, keys are the tool's own words and mean nothing to the protocol.
  bool visit(Json& json, bool is_in_schema) {
    if (json.is_string()) return replace(json, redact_text(json.as_string(), kMaxLayers));
    bool has_changed = false;
    if (json.is_array()) {
      for (Json& item : json.items()) {
        has_changed |= visit(item, is_in_schema);
      }
    }
    if (!json.is_object()) return has_changed;
    for (auto& [key, value] : json.members()) {
      const bool is_word = value.is_string() && is_plain_word(value.as_string());
      if (is_word && std::ranges::contains(kEnumerations, key)) continue;
      if (is_in_schema || std::ranges::contains(kSchemas, key)) {
        has_changed |= visit(value, true);
      } else if (holds_base64(json, key, value)) {
        has_changed |= replace(value, redact_base64(value.as_string(), kMaxLayers));
      } else if (!value.is_string() && std::ranges::contains(kDocuments, key)) {
        has_changed |= redact_document(value);
      } else {
        has_changed |= visit(value, false);
      }
    }
    return redact_keys(json.members()) || has_changed;
  }

  bool redact_document(Json& document) {
    const bool has_changed = redact_embedded(document, kMaxLayers);
    const std::optional<std::string> redacted = redact_json(document.dump(), redactor_);
    if (redacted) document = Json::parse_exact(*redacted);
    return has_changed || redacted;
  }

  // A server that reads a file gives its JSON, or its base64, as one string of a document.
  bool redact_embedded(Json& json, int layers) {
    if (json.is_string()) return replace(json, redact_if_json(json.as_string(), layers));
    bool has_changed = false;
    if (json.is_array()) {
      for (Json& item : json.items()) {
        has_changed |= redact_embedded(item, layers);
      }
    }
    if (!json.is_object()) return has_changed;
    for (auto& [key, value] : json.members()) {
      has_changed |= holds_base64(json, key, value)
                         ? replace(value, redact_base64(value.as_string(), layers))
                         : redact_embedded(value, layers);
    }
    return has_changed;
  }

  std::optional<std::string> redact_if_json(std::string_view text, int layers) {
    text = base::without_byte_order_mark(text);
    return is_json_container(text) ? redact_json_text(text, layers) : std::nullopt;
  }

  std::optional<std::string> redact_text(std::string_view text, int layers) {
    const std::string_view unmarked = base::without_byte_order_mark(text);
    if (is_json_container(unmarked)) return redact_json_text(unmarked, layers);
    return recorded(redactor_.rewrite(text));
  }

  // It keeps its layout, unless something that is embedded in it changes.
  std::optional<std::string> redact_json_text(std::string_view text, int layers) {
    const bool may_embed =
        text.contains('\\') || text.contains(R"("blob")") || text.contains(R"("data")");
    std::optional<std::string> unpacked;
    if (may_embed && layers > 0) {
      std::optional<Json> document = parse_if_exact(text);
      if (document && redact_embedded(*document, layers - 1)) unpacked = document->dump();
    }
    std::optional<std::string> redacted = redact_json(unpacked ? *unpacked : text, redactor_);
    return redacted ? std::move(redacted) : std::move(unpacked);
  }

  std::optional<std::string> redact_base64(const std::string& text, int layers) {
    // Clients take line breaks and missing padding.
    std::string compact = text;
    std::erase_if(compact, [](char c) { return c == '\n' || c == '\r' || c == ' ' || c == '\t'; });
    compact.append((4 - compact.size() % 4) % 4, '=');
    const auto bytes = base::from_base64(compact, base::Base64::Standard);
    if (!bytes) return redact_text(text, layers);
    const auto redacted =
        base::is_utf8(*bytes) ? redact_text(*bytes, layers) : recorded(redactor_.mask(*bytes));
    if (redacted) compact = base::to_base64(*redacted, base::Base64::Standard);
    if (auto masked = recorded(redactor_.mask_in_base64(compact))) return masked;
    return redacted ? std::optional(std::move(compact)) : std::nullopt;
  }

  bool redact_keys(Json::Object& members) {
    std::vector<std::string*> changed;
    std::vector<std::string> unchanged;
    for (auto& [key, value] : members) {
      if (auto renamed = is_plain_word(key) ? std::nullopt : recorded(redactor_.rewrite(key))) {
        key = std::move(*renamed);
        changed.push_back(&key);
      } else {
        unchanged.push_back(key);
      }
    }
    if (!changed.empty()) make_distinct(changed, unchanged);
    return !changed.empty();
  }

  static std::optional<Json> parse_if_exact(std::string_view text) try {
    return Json::parse_exact(text);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }

  static bool replace(Json& json, std::optional<std::string> text) {
    if (text) json = std::move(*text);
    return text.has_value();
  }

  std::optional<std::string> recorded(std::optional<Rewritten> rewritten) {
    if (!rewritten) return std::nullopt;
    redactor_.record(*rewritten);
    return std::move(rewritten->text);
  }

  Redactor& redactor_;
};

}  // namespace

std::optional<std::string> redact_mcp(std::string_view json, Redactor& redactor) {
  Json body = Json::parse_exact(json);
  return McpWalk(redactor).visit_body(body) ? std::optional(body.dump()) : std::nullopt;
}

}  // namespace mantlet::output
