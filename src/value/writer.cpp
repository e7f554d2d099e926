#include "value/writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "value/json_text.h"

namespace mantlet::value {
namespace {

// The format's rule for choosing between holes and indices: it estimates the length of each.
bool is_shorter_with_indices(std::uint64_t length, std::uint64_t present) {
  if (present == length) return false;
  const std::uint64_t digits = std::to_string(length).size();
  return (length - present) * 3 > 4 + digits + present * (digits + 1);
}

std::uint64_t mix(std::uint64_t bits) {
  const auto product = static_cast<unsigned __int128>(bits) * 0x9E3779B97F4A7C15U;
  return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
}

// Under std::hash a program could choose strings that all collide, and stall a host that copies
// them. This hash is keyed by an address, which is random and costs no system call.
std::uint32_t hash_of(std::string_view text) {
  std::uint64_t state = mix(reinterpret_cast<std::uintptr_t>(&hash_of) + text.size());
  std::uint64_t word = 0;
  for (; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    state = mix(state ^ word);
  }
  for (const char byte : text) {
    word = word << 8 | static_cast<unsigned char>(byte);
  }
  return static_cast<std::uint32_t>(mix(state ^ word));
}

}  // namespace

Ref Writer::number(double value) {
  if (std::isnan(value)) return kNaN;
  if (std::isinf(value)) return value > 0 ? kInfinity : kNegativeInfinity;
  if (value == 0 && std::signbit(value)) return kNegativeZero;
  const std::size_t start = text_.size();
  append_number(text_, value);
  return share_or_add(start);
}

Ref Writer::string(std::string_view value) {
  const std::size_t start = text_.size();
  append_string(text_, value, Escaping::ScriptSafe);
  return share_or_add(start);
}

Ref Writer::big_integer(std::string_view digits) {
  return primitive(R"(["BigInt",")" + std::string(digits) + R"("])");
}

Ref Writer::primitive(std::string_view json) {
  const std::size_t start = text_.size();
  text_ += json;
  return share_or_add(start);
}

// Makes a slot of the text from `start` on, or takes it back if an earlier slot is equal.
Ref Writer::share_or_add(std::size_t start) {
  if (primitives_ * 2 >= index_.size()) grow_index();
  const std::string_view written = std::string_view(text_).substr(start);
  const std::uint32_t hash = hash_of(written);
  const std::size_t mask = index_.size() - 1;

  std::size_t at = hash & mask;
  for (; index_[at].slot != kHole; at = (at + 1) & mask) {
    if (index_[at].hash == hash && text_of(index_[at].slot) == written) {
      text_.resize(start);
      return index_[at].slot;
    }
  }
  index_[at] = {hash, reserve()};
  slots_.back() = {start, written.size()};
  ++primitives_;
  return index_[at].slot;
}

void Writer::grow_index() {
  const std::size_t size = std::max<std::size_t>(16, index_.size() * 4);
  for (const Bucket& bucket : std::exchange(index_, std::vector<Bucket>(size))) {
    if (bucket.slot == kHole) continue;
    std::size_t at = bucket.hash & (size - 1);
    while (index_[at].slot != kHole) {
      at = (at + 1) & (size - 1);
    }
    index_[at] = bucket;
  }
}

Ref Writer::reserve() {
  slots_.emplace_back();
  return static_cast<Ref>(slots_.size() - 1);
}

void Writer::fill_array(Ref slot, std::uint32_t length, std::span<const Item> items) {
  const std::size_t start = text_.size();
  text_ += '[';
  if (is_shorter_with_indices(length, items.size())) {
    append_integer(kSparseMarker);
    append_integer(length);
    for (const Item& item : items) {
      append_integer(item.index);
      append_integer(item.value);
    }
  } else {
    auto next = items.begin();
    for (std::uint32_t index = 0; index < length; ++index) {
      const bool present = next != items.end() && next->index == index;
      append_integer(present ? (next++)->value : kHole);
    }
  }
  close(slot, start, ']');
}

void Writer::fill_object(Ref slot, std::span<const Member> members) {
  const std::size_t start = text_.size();
  text_ += '{';
  for (const Member& member : members) {
    append_string(text_, member.key, Escaping::ScriptSafe);
    text_ += ':';
    append_integer(member.value);
  }
  close(slot, start, '}');
}

void Writer::fill_bare_object(Ref slot, std::span<const Member> members) {
  const std::size_t start = text_.size();
  text_ += R"(["null",)";
  for (const Member& member : members) {
    append_string(text_, member.key, Escaping::ScriptSafe);
    text_ += ',';
    append_integer(member.value);
  }
  close(slot, start, ']');
}

void Writer::fill_tagged(Ref slot, std::string_view tag, std::span<const Ref> items,
                         std::string_view literals) {
  const std::size_t start = text_.size();
  text_ += '[';
  append_string(text_, tag);
  text_ += ',';
  for (const Ref item : items) {
    append_integer(item);
  }
  text_ += literals;
  close(slot, start, ']');
}

// Each integer is followed by a comma; `close` removes the last.
void Writer::append_integer(std::int64_t integer) {
  std::array<char, 24> digits;
  char* end = std::to_chars(digits.begin(), digits.end() - 1, integer).ptr;
  *end++ = ',';
  text_.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
}

void Writer::close(Ref slot, std::size_t start, char bracket) {
  if (text_.back() == ',') text_.pop_back();
  text_ += bracket;
  slots_[static_cast<std::size_t>(slot)] = {start, text_.size() - start};
}

std::string_view Writer::text_of(Ref slot) const {
  const Span& span = slots_[static_cast<std::size_t>(slot)];
  return std::string_view(text_).substr(span.offset, span.size);
}

std::string Writer::finish(Ref root) const {
  if (root < 0) return std::to_string(root);
  std::string out;
  out.reserve(text_.size() + slots_.size() + 1);
  for (const Span& span : slots_) {
    out += out.empty() ? '[' : ',';
    out.append(text_, span.offset, span.size);
  }
  out += ']';
  return out;
}

}  // namespace mantlet::value
