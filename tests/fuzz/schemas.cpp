// The sections are a JSON Schema and any number of values.

#include <cctype>
#include <stdexcept>

#include "base/text.h"
#include "fuzz.h"
#include "schema/schema.h"
#include "schema/typescript.h"

namespace mantlet::fuzz {
namespace {

using Refusal = std::invalid_argument;
using schema::Schema;

// Nothing if the check reached a limit.
std::optional<bool> fits(const Schema& schema, const Json& value) {
  const std::optional<std::string> violation = schema.violation(value);
  if (!violation) return true;
  require(base::escape_controls(*violation) == *violation, "a violation is safe for a terminal");
  if (violation->starts_with("The value could not be checked")) return std::nullopt;
  return false;
}

void check_value(const Schema& schema, const std::optional<Schema>& negation, Json value) {
  const std::optional<bool> verdict = fits(schema, value);
  if (!verdict) return;
  if (negation) require(fits(*negation, value) != verdict, "`not` gives the opposite verdict");
  value.sort_keys();
  require(fits(schema, value) != !*verdict, "the order of keys changes no verdict");
}

// Whether all that is not a comment or a string is made of names and balanced punctuation.
bool is_plain_typescript(std::string_view text) {
  std::string closers;
  while (!text.empty()) {
    const char first = text.front();
    std::size_t size = 1;
    if (text.starts_with("/**")) {
      if (!text.contains("*/")) return false;
      size = text.find("*/") + 2;
    } else if (first == '"') {
      while (size < text.size() && text[size] != '"' && text[size] != '\n') {
        size += text[size] == '\\' ? 2U : 1U;
      }
      if (size >= text.size() || text[size] != '"') return false;
      ++size;
    } else if (const std::size_t bracket = std::string_view("([{<").find(first); bracket < 4) {
      closers += ")]}>"[bracket];
    } else if (closers.ends_with(first)) {
      closers.pop_back();
    } else if (std::isalnum(static_cast<unsigned char>(first)) == 0 &&
               !std::string_view("_$ \n|&?:;,.=+-").contains(first)) {
      return false;
    }
    text.remove_prefix(size);
  }
  return closers.empty();
}

}  // namespace

void exercise(std::string_view input) {
  const std::string_view text = take_section(input);
  const auto source = unless<Refusal>([&] { return Json::parse(text); });
  if (!source) return;

  const Json tool = Json::Object{{"name", "tool"}, {"inputSchema", *source}};
  require(is_plain_typescript(schema::describe_tools(Json::Array{tool})),
          "a schema's text stays a name, a literal or a comment in TypeScript");

  const auto schema = unless<Refusal>([&] { return Schema(*source); });
  if (!schema) return;
  // Within `not`, a reference would lead somewhere else.
  std::optional<Schema> negation;
  if (const std::string plain = source->dump(); !plain.contains("$ref") && !plain.contains("Ref")) {
    negation = unless<Refusal>([&] { return Schema(Json::Object{{"not", *source}}); });
  }

  // A check may take two million steps, however small its value.
  constexpr int kMostValues = 4;
  for (int count = 0; count < kMostValues && !input.empty(); ++count) {
    const std::string_view section = take_section(input);
    auto value = unless<Refusal>([&] { return Json::parse_exact(section); });
    if (value) check_value(*schema, negation, std::move(*value));
  }
}

}  // namespace mantlet::fuzz
