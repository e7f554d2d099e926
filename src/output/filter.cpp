#include "output/filter.h"

#include <algorithm>
#include <format>
#include <list>
#include <stdexcept>

#include "base/spelling.h"
#include "base/text.h"
#include "output/deny.h"
#include "output/encoded.h"
#include "output/json_string.h"
#include "output/redactor.h"
#include "output/secrets/ascii.h"

namespace mantlet::output {
namespace {

using Form = Content::Form;

// A value in any of the forms.
class Value {
 public:
  Value(Form form, std::string_view data) : form_(form), data_(data) {
    if (form == Form::Encoded) graph_.emplace(data);
  }

  ContentType type() const {
    if (form_ == Form::Text) return ContentType::Text;
    if (form_ == Form::Bytes) return ContentType::Binary;
    if (graph_) return encoded_type();
    const char first = char_at(data_, kWhiteSpace.run_end(data_, 0));
    if (first == '"') return ContentType::Text;
    return first == '{' || first == '[' ? ContentType::Json : ContentType::Unknown;
  }

  // A string counts without quotes and escapes, whatever its form.
  std::size_t size() const {
    if (!graph_) {
      if (form_ != Form::Json || type() != ContentType::Text) return data_.size();
      return JsonString(value::JsonScanner(data_).raw_string()).text().size();
    }
    if (type() == ContentType::Binary) return buffer_of(*graph_, root()).size();
    if (type() == ContentType::Text) return JsonString(graph_->raw_string(root())).text().size();
    return json_size(*graph_);
  }

  std::optional<std::string> redacted(Redactor& redactor) const {
    if (graph_) return redact_encoded(*graph_, redactor);
    if (form_ == Form::Json) return redact_json(data_, redactor);
    if (form_ == Form::Mcp) return redact_mcp(data_, redactor);
    const bool is_text = form_ == Form::Text || base::is_utf8(data_);
    std::optional<Rewritten> rewritten = is_text ? redactor.rewrite(data_) : redactor.mask(data_);
    if (!rewritten) return std::nullopt;
    redactor.record(*rewritten);
    return std::move(rewritten->text);
  }

 private:
  const value::Slot& root() const { return (*graph_)[graph_->root()]; }

  ContentType encoded_type() const {
    if (graph_->root() < 0) return ContentType::Unknown;
    switch (root().kind) {
      case value::Kind::String:
        return ContentType::Text;
      case value::Kind::ArrayBuffer:
      case value::Kind::View:
        return ContentType::Binary;
      case value::Kind::Null:
      case value::Kind::Boolean:
      case value::Kind::Number:
      case value::Kind::BigInt:
        return ContentType::Unknown;
      default:
        return ContentType::Json;
    }
  }

  Form form_;
  std::string_view data_;
  std::optional<value::Graph> graph_;
};

std::optional<ContentType> declared_type(const Content& content) {
  if (!content.content_type.empty()) {
    const auto* name = std::ranges::find(kContentTypeNames, content.content_type);
    if (name != kContentTypeNames.end())
      return static_cast<ContentType>(name - kContentTypeNames.begin());
    const std::string nearest(base::nearest_word(content.content_type, kContentTypeNames));
    throw std::invalid_argument("Unknown content type; did you mean " + nearest + "?");
  }
  const auto mentions = [&](std::string_view word) {
    return contains_word(content.media_type, word);
  };
  if (mentions("json")) return ContentType::Json;
  if (std::ranges::any_of(std::array{"text/", "xml", "html"}, mentions)) return ContentType::Text;
  if (std::ranges::any_of(std::array{"octet-stream", "image/", "audio/", "video/"}, mentions)) {
    return ContentType::Binary;
  }
  return std::nullopt;
}

ContentType classify(const Content& content, const Value& value, const Options& options) {
  if (const auto declared = declared_type(content)) return *declared;
  const ContentType own = value.type();
  if (!content.is_tool_result || own == ContentType::Binary) return own;
  const bool passes_as_text = own == ContentType::Text && !options.allows(ContentType::Json);
  return passes_as_text ? ContentType::Text : ContentType::Json;
}

// A text that is said to be JSON, and is, gets the rules for fields and paths.
Form form_to_read(const Content& content) {
  if (content.form != Form::Text || declared_type(content) != ContentType::Json)
    return content.form;
  return is_json_container(content.data) ? Form::Json : Form::Text;
}

Filtered denial(Summary summary, std::string reason_code, std::string message) {
  summary.status = Summary::Status::Denied;
  summary.reason_code = std::move(reason_code);
  summary.message = std::move(message);
  // Paths are made of the output's keys.
  for (Redaction& redaction : summary.redactions)
    redaction.path.clear();
  return {std::move(summary)};
}

bool is_too_large(const Summary& summary) {
  return summary.max_bytes && summary.bytes > *summary.max_bytes;
}

Filtered size_denial(const Summary& summary) {
  return denial(summary, "output.size_exceeded",
                "The output has " + std::to_string(summary.bytes) + " bytes, and the limit is " +
                    std::to_string(*summary.max_bytes) + ".");
}

std::string cut_to_size(std::string text, std::optional<std::size_t> max_bytes) {
  // An error's name and code must come through, however low the limit.
  constexpr std::size_t kLeastBytes = 1024;
  const std::size_t limit = std::max(max_bytes.value_or(SIZE_MAX), kLeastBytes);
  if (text.size() <= limit) return text;
  const std::string notice = std::format(" [Cut by maxBytes: it had {} bytes.]", text.size());
  return base::to_bounded_utf8(text, limit - notice.size()) + notice;
}

}  // namespace

Filter::Filter(const document::Node& options, const std::vector<std::string>& secrets)
    : options_(std::make_shared<Options>(options, secrets)) {}

Filtered Filter::apply(const Content& content, Recipient recipient) const {
  const Form form = form_to_read(content);
  const Value value(form, content.data);
  Summary summary{.content_type = classify(content, value, *options_),
                  .bytes = value.size(),
                  .untrusted = options_->mark_untrusted};
  if (recipient == Recipient::Outside) summary.max_bytes = options_->max_bytes;

  if (!options_->allows(summary.content_type)) {
    const std::string name(kContentTypeNames.at(static_cast<std::size_t>(summary.content_type)));
    return denial(summary, "output.content_type_denied",
                  "Output of the type " + name + " is not allowed.");
  }
  if (summary.content_type == ContentType::Binary && !options_->allow_binary) {
    return denial(summary, "output.binary_denied",
                  "Binary output is not allowed without allowBinary.");
  }
  if (is_too_large(summary)) return size_denial(summary);

  Redactor redactor(*options_);
  std::optional<std::string> replacement = value.redacted(redactor);
  if (replacement) {
    summary.status = Summary::Status::Redacted;
    summary.redactions = redactor.take_redactions();
    summary.bytes = Value(form, *replacement).size();
  }
  if (const DenyRule* rule =
          find_denial(options_->deny, form, replacement ? *replacement : content.data)) {
    summary.denied_rule_id = rule->id;
    return denial(summary, "output.deny_pattern", rule->message);
  }
  if (is_too_large(summary)) return size_denial(summary);
  return {std::move(summary), std::move(replacement)};
}

std::optional<std::string> Filter::redact(const Content& content) const {
  Redactor redactor(*options_);
  return Value(form_to_read(content), content.data).redacted(redactor);
}

std::string Filter::screen(std::string_view text) const {
  try {
    std::string redacted = redact({Form::Text, text}).value_or(std::string(text));
    const DenyRule* rule = find_denial(options_->deny, Form::Text, redacted);
    if (rule != nullptr) return "[Withheld: it matches the deny rule " + rule->id + ".]";
    return cut_to_size(std::move(redacted), options_->max_bytes);
  } catch (const std::exception&) {
    return "[Withheld: the output filter could not finish.]";
  }
}

std::optional<std::string> Filter::replacement_at(std::span<const std::string> path,
                                                  std::optional<std::string_view> string) const {
  Redactor redactor(*options_);
  std::list<Redactor::Step> steps;
  for (const std::string& key : path) {
    steps.emplace_back(redactor, key, key);
  }
  return redactor.replacement_here(string).transform([](const Rewritten& it) { return it.text; });
}

bool Filter::has_own_rules() const {
  return !options_->fields.empty() || !options_->paths.empty() || !options_->patterns.empty();
}

bool is_json_container(std::string_view text) {
  if (Value(Form::Json, text).type() != ContentType::Json) return false;
  static const Options no_rules(
      document::Node::of(Json::Object{{"redactBuiltInSecrets", false}}, ""), {});
  Redactor redactor(no_rules);
  try {
    redact_json(text, redactor);
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

}  // namespace mantlet::output
