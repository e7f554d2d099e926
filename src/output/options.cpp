#include "output/options.h"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "value/json_text.h"

namespace mantlet::output {
namespace {

using document::Node;

// Anything shorter occurs by chance, and where it was redacted would tell what it is.
constexpr std::size_t kShortestKnownSecret = 4;

const std::string& filled_text(const Node& node) {
  if (node.text().empty()) node.fail("must not be empty");
  return node.text();
}

bool flag(const Node& node, std::string_view key, bool otherwise) {
  const auto member = node.find(key);
  return member ? member->boolean() : otherwise;
}

std::vector<Node> items_of(const Node& node, std::string_view key) {
  const auto member = node.find(key);
  return member ? member->items() : std::vector<Node>();
}

pattern::Pattern read_pattern(const Node& node, pattern::Case letters) {
  const std::string& source = filled_text(node);
  try {
    return pattern::Pattern(source, letters);
  } catch (const std::invalid_argument& problem) {
    node.fail(problem.what());
  }
}

std::vector<std::string> read_path(const Node& node) {
  std::string_view path = filled_text(node);
  if (path.starts_with("$.")) path.remove_prefix(2);
  std::vector<std::string> steps;
  for (const auto step : std::views::split(path, '.'))
    steps.emplace_back(std::string_view(step));
  if (steps.empty() || std::ranges::contains(steps, "*")) {
    node.fail("a path names one place; use `field` for a key wherever it is");
  }
  return steps;
}

void read_redact_rule(const Node& rule, Options& options) {
  rule.allow_keys({"id", "field", "path", "pattern", "replacement"});
  const std::string id = filled_text(rule.at("id"));
  const auto given = rule.find("replacement");
  const std::string replacement = given ? given->text() : std::string(kRedacted);
  const auto field = rule.find("field");
  const auto path = rule.find("path");
  const auto source = rule.find("pattern");
  if (!field && !path && !source) rule.fail("needs a field, a path or a pattern");
  if (field) options.fields.push_back({id, filled_text(*field), replacement});
  if (path) options.paths.push_back({id, read_path(*path), replacement});
  if (source) {
    options.patterns.push_back({id, read_pattern(*source, pattern::Case::Sensitive), replacement});
  }
}

DenyRule read_deny_rule(const Node& rule) {
  rule.allow_keys({"id", "pattern", "message", "caseSensitive"});
  const std::string id = filled_text(rule.at("id"));
  const auto letters =
      flag(rule, "caseSensitive", false) ? pattern::Case::Sensitive : pattern::Case::Ignored;
  const auto message = rule.find("message");
  return {id, read_pattern(rule.at("pattern"), letters),
          message ? message->text() : "The output matches the deny rule " + id + "."};
}

void add_spellings(const std::string& secret, std::vector<std::string>& spellings) {
  const auto add = [&](std::string spelling) {
    if (!std::ranges::contains(spellings, spelling)) spellings.push_back(std::move(spelling));
  };
  add(secret);
  for (const auto escaping : {value::Escaping::Json, value::Escaping::ScriptSafe}) {
    std::string quoted;
    value::append_string(quoted, secret, escaping);
    add(quoted.substr(1, quoted.size() - 2));
  }
}

}  // namespace

Options::Options(const Node& node, const std::vector<std::string>& known_secrets) {
  node.allow_keys({"maxBytes", "allowBinary", "allowedContentTypes", "redactBuiltInSecrets",
                   "markUntrusted", "redact", "deny"});
  if (const auto limit = node.find("maxBytes")) max_bytes = limit->integer(0, (1LL << 53) - 1);
  allow_binary = flag(node, "allowBinary", allow_binary);
  redact_built_in_secrets = flag(node, "redactBuiltInSecrets", redact_built_in_secrets);
  mark_untrusted = flag(node, "markUntrusted", mark_untrusted);
  if (const auto types = node.find("allowedContentTypes")) {
    allowed_types.emplace();
    for (const Node& type : types->items()) {
      allowed_types->push_back(static_cast<ContentType>(type.choice(kContentTypeNames)));
    }
  }
  for (const Node& rule : items_of(node, "redact"))
    read_redact_rule(rule, *this);
  for (const Node& rule : items_of(node, "deny"))
    deny.push_back(read_deny_rule(rule));
  for (const std::string& secret : known_secrets) {
    if (secret.size() >= kShortestKnownSecret) add_spellings(secret, secrets);
  }
}

bool Options::allows(ContentType type) const {
  return !allowed_types || std::ranges::contains(*allowed_types, type);
}

void throw_undecided(const std::string& rule_id) {
  throw std::runtime_error("The pattern of the output rule " + rule_id +
                           " needs too much work on this output.");
}

}  // namespace mantlet::output
