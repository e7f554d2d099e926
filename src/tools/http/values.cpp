#include "tools/http/values.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include "base/text.h"
#include "base/uri.h"
#include "mantlet/error.h"
#include "net/client.h"

namespace mantlet::tools::http {
namespace {

constexpr std::size_t kMaxShownNameBytes = 100;

using Escape = std::function<std::string(const std::string& name, std::string text)>;

std::string scalar_text(const std::string& name, const Json& value) {
  if (value.is_number() || value.is_bool()) return value.dump();
  if (!value.is_string()) refuse(name, "must be a string, a number or a boolean.");
  return value.as_string();
}

std::optional<std::string> join(const Word& word, const Json& values, const Escape& escape) {
  std::string text;
  for (const Piece& piece : word) {
    if (!piece.parameter) {
      text += piece.text;
      continue;
    }
    const Json* value = value_of(piece, values);
    if (value == nullptr) return std::nullopt;
    text += escape(piece.text, scalar_text(piece.text, *value));
  }
  return text;
}

std::string for_url(const std::string& /*name*/, const std::string& text) {
  return base::percent_encoded(text);
}

// Some servers decode `%2F` first, take `\` for `/`, or drop what follows a `;`.
bool has_dot_segment(std::string text) {
  std::ranges::replace(text, '\\', '/');
  return std::ranges::any_of(std::views::split(text, '/'), [](auto part) {
    const std::string_view whole(part);
    const std::string_view name = whole.substr(0, whole.find(';'));
    return name == "." || name == "..";
  });
}

}  // namespace

void refuse(const std::string& name, const std::string& problem) {
  throw Error("The argument \"" + base::to_bounded_utf8(name, kMaxShownNameBytes) + "\" " + problem,
              "http.arg_invalid");
}

const Json* value_of(const Piece& placeholder, const Json& values) {
  const Json* value = values.find(placeholder.text);
  if (value != nullptr && !value->is_null()) return value;
  if (!placeholder.parameter->is_optional) refuse(placeholder.text, "is missing.");
  return nullptr;
}

const Piece* sole_placeholder(const Word& word) {
  return word.size() == 3 && word[0].text.empty() && word[2].text.empty() ? &word[1] : nullptr;
}

std::vector<std::string> to_texts(const std::string& name, const Json& value, bool may_be_array) {
  if (!value.is_array()) return {scalar_text(name, value)};
  if (!may_be_array) refuse(name, "is an array, and inputSchema does not give it that type.");
  std::vector<std::string> texts;
  for (const Json& item : value.as_array()) {
    texts.push_back(scalar_text(name, item));
  }
  return texts;
}

std::string to_segment(const Word& word, const Json& values) {
  if (word.size() == 1) return word[0].text;
  for (const Piece& piece : word) {
    if (piece.parameter && value_of(piece, values) == nullptr) refuse(piece.text, "is missing.");
  }
  std::string segment = *join(word, values, for_url);
  const std::string decoded = base::percent_decoded(segment);
  if (decoded.find_first_not_of('/') == std::string::npos) {
    refuse(word[1].text, "is empty, and so would name another path.");
  }
  if (has_dot_segment(decoded)) refuse(word[1].text, "would put \".\" or \"..\" in the path.");
  if (decoded.contains('\0')) refuse(word[1].text, "holds NUL.");
  return segment;
}

std::vector<std::string> to_query_parts(const Word& word, const Json& values) {
  std::vector<std::string> parts;
  if (word.size() != 3) {
    if (auto part = join(word, values, for_url)) parts.push_back(std::move(*part));
  } else if (const Json* value = value_of(word[1], values)) {
    for (const auto& text : to_texts(word[1].text, *value, word[1].parameter->may_be_array)) {
      parts.push_back(word[0].text + base::percent_encoded(text) + word[2].text);
    }
  }
  return parts;
}

std::optional<std::string> to_header(const std::string& name, const Word& word,
                                     const Json& values) {
  const bool is_cookie = base::to_lowercase(name) == "cookie";
  return join(word, values, [&](const std::string& argument, std::string text) {
    if (!net::is_header_value(text)) {
      refuse(argument, "holds a line break or a control character, which a header cannot.");
    }
    if (is_cookie && text.contains(';')) refuse(argument, "holds \";\", which would end a cookie.");
    return text;
  });
}

std::optional<std::string> to_plain_text(const Word& word, const Json& values) {
  return join(word, values, [](const std::string&, std::string text) { return text; });
}

}  // namespace mantlet::tools::http
