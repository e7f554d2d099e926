#include "value/graph.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>

#include "value/json_text.h"

namespace mantlet::value {
namespace {

constexpr auto kTags = std::to_array<std::pair<std::string_view, Kind>>({
    {"Date", Kind::Date},
    {"null", Kind::BareObject},
    {"BigInt", Kind::BigInt},
    {"RegExp", Kind::RegExp},
    {"Map", Kind::Map},
    {"Set", Kind::Set},
    {"Object", Kind::Boxed},
    {"ArrayBuffer", Kind::ArrayBuffer},
    {"RunErrorValue", Kind::Error},
    {"RunOwnProtoObject", Kind::OwnProtoObject},
    {"DataView", Kind::View},
    {"Int8Array", Kind::View},
    {"Uint8Array", Kind::View},
    {"Uint8ClampedArray", Kind::View},
    {"Int16Array", Kind::View},
    {"Uint16Array", Kind::View},
    {"Int32Array", Kind::View},
    {"Uint32Array", Kind::View},
    {"Float16Array", Kind::View},
    {"Float32Array", Kind::View},
    {"Float64Array", Kind::View},
    {"BigInt64Array", Kind::View},
    {"BigUint64Array", Kind::View},
});

void require(bool condition, const char* problem) {
  if (!condition) throw std::invalid_argument(problem);
}

// A decoder that assigned to this key would set the object's prototype.
bool is_proto(std::string_view raw_key) {
  const bool may_be = raw_key.starts_with('_') || raw_key.starts_with('\\');
  return may_be && unescape(raw_key) == "__proto__";
}

}  // namespace

void check_depth(int depth) {
  if (depth < kMaxDepth) return;
  throw std::invalid_argument("the value is nested more than " + std::to_string(kMaxDepth) +
                              " levels deep");
}

// Fills a Graph from its text, checking each slot by itself.
class GraphReader {
 public:
  explicit GraphReader(Graph& graph) : graph_(graph), in_(graph.encoded_) {}

  void read() {
    if (in_.accept('[')) {
      do {
        read_slot();
      } while (in_.accept(','));
      in_.expect(']');
    } else {
      graph_.root_ = read_integer<Ref>();
      const bool is_constant = graph_.root_ < 0 && graph_.root_ >= kNegativeZero;
      if (!is_constant || graph_.root_ == kHole) in_.fail("expected slots or a constant");
    }
    in_.expect_end();
  }

 private:
  void read_slot() {
    in_.peek();
    Slot slot{.text = {.offset = narrow(in_.offset())}, .first_link = narrow(graph_.links_.size())};
    slot.kind = read_contents(slot);
    slot.text.size = narrow(in_.offset()) - slot.text.offset;
    slot.link_count = narrow(graph_.links_.size()) - slot.first_link;
    graph_.slots_.push_back(slot);
  }

  Kind read_contents(Slot& slot) {
    switch (in_.peek()) {
      case '"':
        in_.raw_string();
        return Kind::String;
      case '{':
        return read_object();
      case '[':
        return read_bracketed(slot);
      case 'n':
      case 't':
      case 'f':
        if (in_.accept("null")) return Kind::Null;
        if (in_.accept("true") || in_.accept("false")) return Kind::Boolean;
        [[fallthrough]];
      default:
        in_.raw_number();
        return Kind::Number;
    }
  }

  Kind read_object() {
    in_.expect('{');
    if (in_.accept('}')) return Kind::Object;
    do {
      if (is_proto(read_member(':'))) in_.fail("a plain object has the key __proto__");
    } while (in_.accept(','));
    in_.expect('}');
    return Kind::Object;
  }

  // Returns the member's key.
  std::string_view read_member(char separator) {
    const std::string_view key = in_.raw_string();
    in_.expect(separator);
    const auto offset = static_cast<std::size_t>(key.data() - graph_.encoded_.data());
    read_link({narrow(offset), narrow(key.size())});
    return key;
  }

  Kind read_bracketed(Slot& slot) {
    in_.expect('[');
    if (in_.accept(']')) return Kind::Array;
    Kind kind = Kind::Array;
    if (in_.peek() == '"') {
      kind = read_tagged();
    } else if (in_.accept("-7")) {
      kind = read_sparse_array(slot);
    } else {
      do {
        read_link();
      } while (in_.accept(','));
    }
    in_.expect(']');
    return kind;
  }

  Kind read_sparse_array(Slot& slot) {
    in_.expect(',');
    slot.length = read_integer<std::uint32_t>();
    std::uint32_t least_index = 0;
    while (in_.accept(',')) {
      const auto index = read_integer<std::uint32_t>();
      if (index >= slot.length) in_.fail("an index lies outside its array");
      if (index < least_index) in_.fail("an index is out of order");
      least_index = index + 1;
      in_.expect(',');
      read_link({.offset = index});
    }
    return Kind::SparseArray;
  }

  Kind read_tagged() {
    const std::string_view name = in_.raw_string();
    const auto* tag = std::ranges::find(kTags, name, &decltype(kTags)::value_type::first);
    if (tag == kTags.end()) in_.fail("unknown tag");

    switch (tag->second) {
      case Kind::BareObject:
        while (in_.accept(',')) {
          read_member(',');
        }
        break;
      case Kind::BigInt:
      case Kind::Date:
      case Kind::ArrayBuffer:
      case Kind::RegExp:
        in_.expect(',');
        in_.raw_string();
        if (tag->second == Kind::RegExp && in_.accept(',')) in_.raw_string();
        break;
      case Kind::View:
        in_.expect(',');
        read_link();
        if (in_.accept(',')) {
          read_integer<std::uint32_t>();
          in_.expect(',');
          read_integer<std::uint32_t>();
        }
        break;
      default:
        while (in_.accept(',')) {
          read_link();
        }
    }
    return tag->second;
  }

  void read_link(Extent key = {}) { graph_.links_.push_back({read_integer<Ref>(), key}); }

  template <typename Integer>
  Integer read_integer() {
    const std::string_view digits = in_.raw_number();
    Integer integer = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), integer);
    if (failure != std::errc{} || end != digits.end()) in_.fail("expected an integer");
    return integer;
  }

  // The constructor of Graph has bounded the text's size.
  static std::uint32_t narrow(std::size_t size) { return static_cast<std::uint32_t>(size); }

  Graph& graph_;
  JsonScanner in_;
};

Graph::Graph(std::string_view encoded) : encoded_(encoded) {
  require(encoded.size() <= std::numeric_limits<Ref>::max(), "the value is too large");
  GraphReader(*this).read();
  for (const Slot& slot : slots_) {
    check_shape(slot);
  }
  std::vector<bool> visited(slots_.size());
  check_nesting(root_, 0, visited);
}

void Graph::check_shape(const Slot& slot) const {
  const std::span<const Link> items = links(slot);
  for (const Link& link : items) {
    require(link.target >= kNegativeZero && std::cmp_less(link.target, slots_.size()),
            "a reference leads nowhere");
    require(link.target != kHole || slot.kind == Kind::Array, "a hole lies outside an array");
  }
  const auto holds_one = [&](Kind kind) { return items.size() == 1 && is(items[0].target, kind); };

  switch (slot.kind) {
    case Kind::Map:
      require(items.size() % 2 == 0, "a Map has a key without a value");
      break;
    case Kind::View:
      require(holds_one(Kind::ArrayBuffer), "a view has no buffer");
      break;
    case Kind::Error:
      require(holds_one(Kind::Object), "an error has no fields");
      break;
    case Kind::OwnProtoObject:
      require(holds_one(Kind::Array), "an object has no entries");
      break;
    case Kind::Boxed:
      require((items.size() == 1 && items[0].target < kHole) || holds_one(Kind::Boolean) ||
                  holds_one(Kind::Number) || holds_one(Kind::String) || holds_one(Kind::BigInt),
              "a box holds no primitive");
      break;
    default:
      break;
  }
}

// Goes through the slots in the order in which decoders do, so that it bounds their recursion.
void Graph::check_nesting(Ref ref, int depth, std::vector<bool>& visited) const {
  if (ref < 0 || (*this)[ref].link_count == 0 || visited[static_cast<std::size_t>(ref)]) return;
  visited[static_cast<std::size_t>(ref)] = true;
  check_depth(depth);
  for (const Link& link : links((*this)[ref])) {
    check_nesting(link.target, depth + 1, visited);
  }
}

std::string_view Graph::raw_string(const Slot& slot) const {
  std::string_view written = text(slot.text);
  if (slot.kind != Kind::String) written.remove_prefix(written.find(','));
  const std::size_t start = written.find('"') + 1;
  return written.substr(start, written.rfind('"') - start);
}

std::string_view Graph::tag(const Slot& slot) const {
  const std::string_view written = text(slot.text);
  const std::size_t start = written.find('"') + 1;
  return written.substr(start, written.find('"', start) - start);
}

}  // namespace mantlet::value
