#include "run/continuation/fields.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace mantlet::run {
namespace {

[[noreturn]] void refuse(std::string_view key, std::string_view problem) {
  throw std::invalid_argument('"' + std::string(key) + "\" " + std::string(problem));
}

}  // namespace

void allow_keys(const Json& object, std::initializer_list<std::string_view> keys) {
  for (const auto& [key, member] : object.as_object()) {
    if (std::ranges::contains(keys, key) && object.find(key) == &member) continue;
    throw std::invalid_argument("an object has an unexpected key");
  }
}

void expect_member(const Json& object, std::string_view key, const Json& wanted) {
  if (object.at(key) != wanted) refuse(key, "is not " + wanted.dump());
}

std::int64_t integer_member(const Json& object, std::string_view key, std::int64_t max) {
  const double number = object.at(key).as_number();
  if (number < 0 || number > static_cast<double>(max) || number != std::trunc(number)) {
    refuse(key, "is out of range");
  }
  return static_cast<std::int64_t>(number);
}

std::uint32_t count_member(const Json& object, std::string_view key) {
  return static_cast<std::uint32_t>(
      integer_member(object, key, std::numeric_limits<std::int32_t>::max()));
}

const std::string& hex_member(const Json& object, std::string_view key, std::size_t digits) {
  const std::string& text = object.at(key).as_string();
  if (text.size() != digits || text.find_first_not_of("0123456789abcdef") != std::string::npos) {
    refuse(key, "is not " + std::to_string(digits) + " hexadecimal digits");
  }
  return text;
}

}  // namespace mantlet::run
