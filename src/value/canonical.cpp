#include "value/canonical.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <tuple>
#include <vector>

#include "base/crypto.h"
#include "base/text.h"
#include "value/json_text.h"

namespace mantlet::value {
namespace {

// One more than the last index of a JavaScript array.
constexpr std::uint32_t kNoIndex = std::numeric_limits<std::uint32_t>::max();

std::uint32_t array_index(std::string_view key) {
  if (key.empty() || key[0] < '0' || key[0] > '9') return kNoIndex;
  if (key[0] == '0' && key.size() > 1) return kNoIndex;
  std::uint32_t index = kNoIndex;
  const auto result = std::from_chars(key.begin(), key.end(), index);
  return result.ptr == key.end() ? index : kNoIndex;
}

struct Member {
  std::uint32_t index;
  std::string_view key;
  const Json* value;
};

bool comes_before(const Member& a, const Member& b) {
  if (a.index != b.index) return a.index < b.index;
  if (a.key == b.key) return a.value < b.value;
  return collates_before(a.key, b.key);
}

bool is_plain_ascii(const Member& member) {
  return std::ranges::all_of(member.key, [](char byte) { return byte >= ' ' && byte <= '~'; });
}

void sort(std::span<Member> members) {
  if (std::ranges::all_of(members, is_plain_ascii)) {
    std::ranges::sort(members, comes_before);
    return;
  }
  std::vector<std::tuple<std::uint32_t, std::string, const Json*, std::string_view>> keyed;
  keyed.reserve(members.size());
  for (const Member& member : members) {
    keyed.emplace_back(member.index, collation_key(member.key), member.value, member.key);
  }
  std::ranges::sort(keyed);
  std::ranges::transform(keyed, members.begin(), [](const auto& entry) {
    const auto& [index, sort_key, value, key] = entry;
    return Member{index, key, value};
  });
}

class CanonicalPrinter {
 public:
  // An ordinary action fits without growing either.
  CanonicalPrinter() {
    out_.reserve(1000);
    members_.reserve(30);
  }

  void print(const Json& json) {
    if (json.is_string()) {
      append_string(out_, json.as_string());
    } else if (json.is_object()) {
      print_object(json.as_object());
    } else if (json.is_array()) {
      print_array(json.as_array());
    } else if (json.is_number()) {
      print_number(json.as_number());
    } else if (json.is_bool()) {
      out_ += json.as_bool() ? "true" : "false";
    } else {
      out_ += "null";
    }
  }

  std::string take() { return std::move(out_); }

 private:
  void print_number(double number) {
    if (std::isfinite(number)) {
      append_number(out_, number);
    } else if (std::isnan(number)) {
      out_ += "\"NaN\"";
    } else {
      out_ += number > 0 ? "\"Infinity\"" : "\"-Infinity\"";
    }
  }

  void print_array(const Json::Array& items) {
    out_ += '[';
    for (const Json& item : items) {
      if (&item != items.data()) out_ += ',';
      print(item);
    }
    out_ += ']';
  }

  void print_object(const Json::Object& object) {
    const std::size_t first = members_.size();
    for (const auto& [key, value] : object) {
      members_.push_back({array_index(key), key, &value});
    }
    const std::size_t end = members_.size();
    sort(std::span(members_).subspan(first));

    out_ += '{';
    for (std::size_t at = first; at < end; ++at) {
      const Member member = members_[at];
      const bool is_last = at + 1 == end;
      // Of two members with one name the last counts, as it does for a rule.
      if (!is_last && members_[at + 1].key == member.key) continue;
      append_string(out_, member.key);
      out_ += ':';
      print(*member.value);
      if (!is_last) out_ += ',';
    }
    out_ += '}';
    members_.resize(first);
  }

  std::string out_;
  // The sorted members of every object that is open, outermost first.
  std::vector<Member> members_;
};

}  // namespace

std::string canonical_json(const Json& json) {
  CanonicalPrinter printer;
  printer.print(json);
  return printer.take();
}

std::string hash(const Json& json) {
  return base::to_hex(base::sha256(canonical_json(json)));
}

}  // namespace mantlet::value
