#include "tools/mcp/oauth/challenge.h"

#include <algorithm>

#include "base/text.h"

namespace mantlet::tools::oauth {
namespace {

void skip(std::string_view& rest, std::string_view characters) {
  rest.remove_prefix(std::min(rest.find_first_not_of(characters), rest.size()));
}

std::string take_until(std::string_view& rest, std::string_view characters) {
  std::string word(rest.substr(0, rest.find_first_of(characters)));
  rest.remove_prefix(word.size());
  return word;
}

std::string take_value(std::string_view& rest) {
  if (!rest.starts_with('"')) return take_until(rest, " \t,");
  std::string value;
  std::size_t at = 1;
  for (; at < rest.size() && rest[at] != '"'; ++at) {
    if (rest[at] == '\\' && at + 1 < rest.size()) ++at;
    value += rest[at];
  }
  rest.remove_prefix(std::min(at + 1, rest.size()));
  return value;
}

}  // namespace

Challenge Challenge::parse(std::string_view header) {
  Challenge challenge;
  std::string scheme;
  for (skip(header, " \t,"); !header.empty(); skip(header, " \t,")) {
    const std::string name = base::to_lowercase(take_until(header, " \t,="));
    skip(header, " \t");
    if (!header.starts_with('=')) {
      scheme = name;
      continue;
    }
    skip(header, "= \t");
    const std::string value = take_value(header);
    if (scheme != "bearer") continue;
    if (name == "error") challenge.error = value;
    if (name == "resource_metadata") challenge.resource_metadata = value;
    if (name == "scope") challenge.scopes = to_scopes(value);
  }
  return challenge;
}

}  // namespace mantlet::tools::oauth
