#include "document/yaml_scalar.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "base/text.h"
#include "document/tree.h"

namespace mantlet::document {
namespace {

constexpr std::string_view kCorePrefix = "tag:yaml.org,2002:";

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, text);
}

double finite(double number) {
  if (std::isfinite(number)) return number;
  throw std::invalid_argument("this number is not finite or is out of range");
}

std::optional<double> in_radix(std::string_view digits, int radix) {
  if (digits.empty()) return std::nullopt;
  double number = 0;
  for (const char& character : digits) {
    int digit = 0;
    if (std::from_chars(&character, &character + 1, digit, radix).ec != std::errc{}) return {};
    number = number * radix + digit;
  }
  return finite(number);
}

std::optional<double> to_number(std::string_view text) {
  if (text.starts_with("0x")) return in_radix(text.substr(2), 16);
  if (text.starts_with("0o")) return in_radix(text.substr(2), 8);

  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (is_one_of(text, {".inf", ".Inf", ".INF", ".nan", ".NaN", ".NAN"})) return finite(INFINITY);
  if (text.find_first_of(".0123456789") != 0) return std::nullopt;

  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (end != text.end()) return std::nullopt;
  if (error != std::errc{}) return finite(INFINITY);
  return negative ? -number : number;
}

Json resolve_plain(const std::string& text) {
  if (is_one_of(text, {"", "~", "null", "Null", "NULL"})) return nullptr;
  if (is_one_of(text, {"true", "True", "TRUE"})) return true;
  if (is_one_of(text, {"false", "False", "FALSE"})) return false;
  if (const std::optional<double> number = to_number(text)) return *number;
  return text;
}

// yaml-cpp turns the escapes \N and \_ into bytes of Latin-1.
std::string as_utf8(std::string_view text) {
  if (base::is_utf8(text)) return std::string(text);
  std::string repaired;
  while (!text.empty()) {
    const base::CodePoint point = base::first_code_point(text);
    const auto byte = static_cast<unsigned char>(text.front());
    base::append_utf8(repaired, point.well_formed ? point.code : byte);
    text.remove_prefix(point.size);
  }
  return repaired;
}

std::string_view core_name_of(std::string_view tag) {
  return tag.starts_with(kCorePrefix) ? tag.substr(kCorePrefix.size()) : "";
}

[[noreturn]] void refuse(std::string_view tag) {
  const std::string_view name = core_name_of(tag);
  const std::string written = name.empty() ? std::string(tag) : "!!" + std::string(name);
  throw std::invalid_argument("the tag " + quote(written) +
                              " is not supported here; put text that starts with ! in quotes");
}

}  // namespace

Json resolve_scalar(std::string_view tag, const std::string& text) {
  if (tag == "?") return resolve_plain(text);
  const std::string_view name = core_name_of(tag);
  if (tag == "!" || name == "str") return as_utf8(text);

  Json json = resolve_plain(text);
  const bool is_whole = json.is_number() && std::trunc(json.as_number()) == json.as_number();
  const bool fits = (name == "null" && json.is_null()) || (name == "bool" && json.is_bool()) ||
                    (name == "int" && is_whole) || (name == "float" && json.is_number());
  if (!fits) refuse(tag);
  return json;
}

void check_collection_tag(std::string_view tag, std::string_view core_name) {
  if (!is_one_of(tag, {"", "?", "!"}) && core_name_of(tag) != core_name) refuse(tag);
}

}  // namespace mantlet::document
