#include "tools/mcp/letter_case.h"

#include <clocale>
#include <cwctype>
#include <map>
#include <ranges>
#include <set>

#include "base/text.h"
#include "mcp/message.h"

namespace mantlet::tools {
namespace {

using mcp::member;
using Schemas = std::set<const Json*>;

// Going up and then down also joins the Kelvin sign with k, and the long s with s, as Go does.
std::string folded(std::string_view text) {
  if (base::is_ascii(text)) return base::to_lowercase(text);
  static const locale_t kUnicode = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::string result;
  while (!text.empty()) {
    const base::CodePoint point = base::first_code_point(text);
    text.remove_prefix(point.size);
    char32_t code = point.code == U'\u212A' ? U'k' : point.code;
    if (code == U'\u017F') code = U's';
    if (kUnicode != nullptr) code = ::towlower_l(::towupper_l(code, kUnicode), kUnicode);
    base::append_utf8(result, code);
  }
  return base::to_lowercase(result);
}

// Follows a reference such as `#/$defs/Address`.
const Json& target_of(std::string_view reference, const Json& root) {
  static const Json kNothing;
  if (reference != "#" && !reference.starts_with("#/")) return kNothing;
  reference.remove_prefix(reference == "#" ? 1 : 2);
  const Json* target = &root;
  for (const auto step : std::views::split(reference, '/')) {
    target = &member(*target, std::string_view(step));
  }
  return *target;
}

// All that the schemas of one place say of the places within it.
struct Shape {
  std::map<std::string_view, Schemas> properties;
  std::map<std::string, std::string_view> spellings;
  // Of items, and of members that are no property.
  Schemas others;
};

void add_each(Schemas& schemas, const Json& one_or_list) {
  if (one_or_list.is_object()) schemas.insert(&one_or_list);
  if (!one_or_list.is_array()) return;
  for (const Json& item : one_or_list.as_array()) {
    schemas.insert(&item);
  }
}

class Search {
 public:
  enum class Twins { Allowed, Refused };

  Search(const Json& root, Twins twins) : root_(root), twins_(twins) {}

  std::optional<MiscasedKey> within(const Json& value, const Schemas& schemas) {
    if (!value.is_object() && !value.is_array()) return std::nullopt;
    if (schemas.empty() && twins_ == Twins::Allowed) return std::nullopt;
    const Shape& shape = shape_of(schemas);
    if (value.is_array()) {
      for (const Json& item : value.as_array()) {
        if (auto found = within(item, shape.others)) return found;
      }
      return std::nullopt;
    }
    std::map<std::string, std::string_view> unlisted;
    for (const auto& [key, inner] : value.as_object()) {
      const auto property = shape.properties.find(key);
      const bool is_property = property != shape.properties.end();
      const auto meant = is_property ? shape.spellings.end() : shape.spellings.find(folded(key));
      if (meant != shape.spellings.end()) return MiscasedKey{key, std::string(meant->second)};
      if (!is_property && twins_ == Twins::Refused) {
        const auto [first, is_new] = unlisted.try_emplace(folded(key), key);
        if (!is_new) return MiscasedKey{key, std::string(first->second)};
      }
      if (auto found = within(inner, is_property ? property->second : shape.others)) return found;
    }
    return std::nullopt;
  }

 private:
  const Shape& shape_of(const Schemas& schemas) {
    const auto [entry, is_new] = shapes_.try_emplace(schemas);
    if (!is_new) return entry->second;
    Schemas seen;
    for (Schemas waiting = schemas; !waiting.empty();) {
      const Json* schema = waiting.extract(waiting.begin()).value();
      if (seen.insert(schema).second) add(*schema, entry->second, waiting);
    }
    return entry->second;
  }

  void add(const Json& schema, Shape& shape, Schemas& waiting) const {
    if (!schema.is_object()) return;
    for (const auto& [keyword, value] : schema.as_object()) {
      if (keyword == "properties" && value.is_object()) {
        for (const auto& [name, property] : value.as_object()) {
          shape.properties[name].insert(&property);
          shape.spellings.emplace(folded(name), name);
        }
      } else if (keyword == "items" || keyword == "prefixItems" ||
                 keyword == "additionalProperties") {
        add_each(shape.others, value);
      } else if (keyword.ends_with("Of") || keyword == "then" || keyword == "else") {
        add_each(waiting, value);
      } else if (keyword == "$ref" && value.is_string()) {
        add_each(waiting, target_of(value.as_string(), root_));
      }
    }
  }

  const Json& root_;
  Twins twins_;
  std::map<Schemas, Shape> shapes_;
};

}  // namespace

std::optional<MiscasedKey> find_miscased_key(const Json& schema, const Json& value) {
  return Search(schema, Search::Twins::Allowed).within(value, {&schema});
}

std::optional<MiscasedKey> find_ambiguous_key(const Json& schema, const Json& value) {
  return Search(schema, Search::Twins::Refused).within(value, {&schema});
}

}  // namespace mantlet::tools
