#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#define MANTLET_API __attribute__((visibility("default")))

namespace mantlet {

/// A JSON value. Objects keep their keys in order. Strings are UTF-8, and may also hold the lone
/// surrogates that JavaScript allows. Reading a value as the wrong type, or a key or an index that
/// is absent, throws std::invalid_argument.
class MANTLET_API Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;

  Json() = default;
  Json(std::nullptr_t) {}
  Json(bool value) : data_(value) {}
  Json(double value) : data_(value) {}
  template <std::integral Integer>
  Json(Integer value) : data_(static_cast<double>(value)) {}
  Json(const char* value) : data_(std::string(value)) {}
  Json(std::string_view value) : data_(std::string(value)) {}
  Json(std::string value) : data_(std::move(value)) {}
  Json(Array value) : data_(std::move(value)) {}
  Json(Object value) : data_(std::move(value)) {}

  /// Throws std::invalid_argument, naming the line and column, unless `text` is JSON.
  static Json parse(std::string_view text);

  /// For JSON that is judged and then passed on. It also refuses an object with a key twice, which
  /// another reader might take the other way, and keeps the digits of integers beyond 2^53 for
  /// `dump`.
  static Json parse_exact(std::string_view text);

  /// Compact text, or one member a line when `indent` is positive.
  std::string dump(int indent = 0) const;

  bool is_null() const { return std::holds_alternative<std::nullptr_t>(data_); }
  bool is_bool() const { return std::holds_alternative<bool>(data_); }
  bool is_number() const {
    return std::holds_alternative<double>(data_) || std::holds_alternative<LongInteger>(data_);
  }
  bool is_string() const { return std::holds_alternative<std::string>(data_); }
  bool is_array() const { return std::holds_alternative<Array>(data_); }
  bool is_object() const { return std::holds_alternative<Object>(data_); }

  bool as_bool() const;
  double as_number() const;
  const std::string& as_string() const;
  const Array& as_array() const;
  const Object& as_object() const;

  /// The member named `key`, or null if this object has none.
  const Json* find(std::string_view key) const;
  const Json& at(std::string_view key) const;
  const Json& at(std::size_t index) const;

  /// Like `at`, but moves the member out, and leaves null.
  Json take(std::string_view key);

  /// Adds a member to this object, or replaces the one of that name.
  void set(std::string_view key, Json value);

  /// Removes a member of this object, if it has one of that name.
  void erase(std::string_view key);

  /// For changing the items or the members in place.
  Array& items();
  Object& members();

  /// Orders the keys of every object within this value.
  void sort_keys();

  bool operator==(const Json& other) const;

 private:
  class Reader;
  class Printer;

  struct LongInteger {
    bool operator==(const LongInteger&) const = default;
    std::string digits;
  };

  std::variant<std::nullptr_t, bool, double, std::string, Array, Object, LongInteger> data_;
};

}  // namespace mantlet
