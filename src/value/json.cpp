#include "mantlet/json.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <stdexcept>

#include "base/text.h"
#include "value/json_text.h"

namespace mantlet {

class Json::Reader {
 public:
  enum class Manner { AsJavaScript, Exact };

  Reader(std::string_view text, Manner manner) : in_(text), is_exact_(manner == Manner::Exact) {}

  Json read_all() {
    Json json = read(0);
    in_.expect_end();
    return json;
  }

 private:
  Json read(int depth) {
    const char first = in_.peek();
    if (first == '"') return value::unescape(in_.raw_string());
    if (first == '[' || first == '{') {
      if (depth >= value::kMaxDepth) {
        in_.fail("more than " + std::to_string(value::kMaxDepth) + " levels of nesting");
      }
      in_.expect(first);
      return first == '[' ? read_array(depth) : read_object(depth);
    }
    if (in_.accept("null")) return nullptr;
    if (in_.accept("true")) return true;
    if (in_.accept("false")) return false;
    return read_number();
  }

  Json read_array(int depth) {
    Array items;
    if (in_.accept(']')) return items;
    do {
      items.push_back(read(depth + 1));
    } while (in_.accept(','));
    in_.expect(']');
    return items;
  }

  Json read_object(int depth) {
    Object members;
    if (in_.accept('}')) return members;
    // Most objects have a few members, and growing to that one at a time moves each twice.
    members.reserve(4);
    do {
      std::string key = value::unescape(in_.raw_string());
      in_.expect(':');
      members.emplace_back(std::move(key), read(depth + 1));
    } while (in_.accept(','));
    if (is_exact_) refuse_repeated_keys(members);
    in_.expect('}');
    return members;
  }

  void refuse_repeated_keys(const Object& members) {
    keys_.assign_range(members | std::views::keys);
    std::ranges::sort(keys_);
    const auto twice = std::ranges::adjacent_find(keys_);
    if (twice == keys_.end()) return;
    in_.fail("the duplicate key " + Json(base::to_bounded_utf8(*twice, kMaxQuotedKey)).dump());
  }

  Json read_number() {
    const std::string_view raw = in_.raw_number();
    Json number = value::to_number(raw);
    if (!is_exact_ || std::abs(number.as_number()) < kLeastInexactInteger) return number;
    if (raw.find_first_of(".eE") == std::string_view::npos) {
      number.data_ = LongInteger{std::string(raw)};
    }
    return number;
  }

  static constexpr std::size_t kMaxQuotedKey = 100;
  static constexpr double kLeastInexactInteger = 0x1p53;

  value::JsonScanner in_;
  bool is_exact_;
  std::vector<std::string_view> keys_;
};

class Json::Printer {
 public:
  explicit Printer(int indent) : indent_(static_cast<std::size_t>(std::max(indent, 0))) {}

  void print(const Json& json) {
    if (json.is_string()) {
      value::append_string(out_, json.as_string());
    } else if (const auto* integer = std::get_if<LongInteger>(&json.data_)) {
      out_ += integer->digits;
    } else if (json.is_number() && std::isfinite(json.as_number())) {
      value::append_number(out_, json.as_number());
    } else if (json.is_bool()) {
      out_ += json.as_bool() ? "true" : "false";
    } else if (json.is_array()) {
      print_all('[', json.as_array(), ']');
    } else if (json.is_object()) {
      print_all('{', json.as_object(), '}');
    } else {
      out_ += "null";
    }
  }

  std::string take() { return std::move(out_); }

 private:
  void print(const Object::value_type& member) {
    value::append_string(out_, member.first);
    out_ += indent_ > 0 ? ": " : ":";
    print(member.second);
  }

  template <typename Items>
  void print_all(char open, const Items& items, char close) {
    out_ += open;
    ++depth_;
    for (const auto& item : items) {
      if (&item != &items.front()) out_ += ',';
      break_line();
      print(item);
    }
    --depth_;
    if (!items.empty()) break_line();
    out_ += close;
  }

  void break_line() {
    if (indent_ == 0) return;
    out_ += '\n';
    out_.append(depth_ * indent_, ' ');
  }

  std::size_t indent_;
  std::size_t depth_ = 0;
  std::string out_;
};

namespace {

template <typename Type, typename Variant>
const Type& get(const Variant& data, const char* expected) {
  if (const Type* held = std::get_if<Type>(&data)) return *held;
  throw std::invalid_argument(std::string("expected ") + expected);
}

}  // namespace

Json Json::parse(std::string_view text) {
  return Reader(text, Reader::Manner::AsJavaScript).read_all();
}

Json Json::parse_exact(std::string_view text) {
  return Reader(text, Reader::Manner::Exact).read_all();
}

std::string Json::dump(int indent) const {
  Printer printer(indent);
  printer.print(*this);
  return printer.take();
}

bool Json::as_bool() const {
  return get<bool>(data_, "true or false");
}

double Json::as_number() const {
  if (const auto* integer = std::get_if<LongInteger>(&data_)) {
    return value::to_number(integer->digits);
  }
  return get<double>(data_, "a number");
}

const std::string& Json::as_string() const {
  return get<std::string>(data_, "a string");
}

const Json::Array& Json::as_array() const {
  return get<Array>(data_, "an array");
}

const Json::Object& Json::as_object() const {
  return get<Object>(data_, "an object");
}

const Json* Json::find(std::string_view key) const {
  // Of two members with one name the last counts, as in JavaScript.
  for (const auto& [name, member] : std::views::reverse(as_object())) {
    if (name == key) return &member;
  }
  return nullptr;
}

const Json& Json::at(std::string_view key) const {
  if (const Json* member = find(key)) return *member;
  throw std::invalid_argument("missing key \"" + std::string(key) + "\"");
}

const Json& Json::at(std::size_t index) const {
  if (index < as_array().size()) return as_array()[index];
  throw std::invalid_argument("missing item " + std::to_string(index));
}

Json Json::take(std::string_view key) {
  return std::exchange(const_cast<Json&>(at(key)), nullptr);
}

void Json::set(std::string_view key, Json value) {
  if (const Json* member = find(key)) {
    const_cast<Json&>(*member) = std::move(value);
  } else {
    std::get<Object>(data_).emplace_back(key, std::move(value));
  }
}

void Json::erase(std::string_view key) {
  std::erase_if(members(), [key](const auto& member) { return member.first == key; });
}

Json::Array& Json::items() {
  return const_cast<Array&>(as_array());
}

Json::Object& Json::members() {
  return const_cast<Object&>(as_object());
}

void Json::sort_keys() {
  if (auto* items = std::get_if<Array>(&data_)) {
    std::ranges::for_each(*items, &Json::sort_keys);
  } else if (auto* members = std::get_if<Object>(&data_)) {
    std::ranges::stable_sort(*members, {}, &Object::value_type::first);
    std::ranges::for_each(*members, &Json::sort_keys, &Object::value_type::second);
  }
}

bool Json::operator==(const Json& other) const = default;

}  // namespace mantlet
