#include "output/encoded.h"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "base/base64.h"
#include "value/json_text.h"

namespace mantlet::output {
namespace {

using value::Kind;

// Sharing can double the size at each level. JavaScript can still count to this.
constexpr std::size_t kLargest = (std::size_t{1} << 53) - 1;
constexpr std::size_t kNullSize = 4;

// The encoding writes `<` as an escape, and JSON does not.
std::size_t quoted_size(std::string_view raw) {
  constexpr std::string_view kEscaped = "\\u003C";
  std::size_t size = raw.size() + 2;
  for (std::size_t at = raw.find('\\'); at != std::string_view::npos; at = raw.find('\\', at + 2)) {
    if (raw.substr(at).starts_with(kEscaped)) size -= kEscaped.size() - 1;
  }
  return size;
}

class Sizes {
 public:
  explicit Sizes(const value::Graph& graph) : graph_(graph), known_(graph.size()) {}

  std::size_t of(value::Ref ref) {
    if (ref < 0) return kNullSize;
    std::size_t& size = known_[static_cast<std::size_t>(ref)];
    if (size == 0) {
      size = kNullSize;
      size = measure(graph_[ref]);
    }
    return size;
  }

 private:
  std::size_t measure(const value::Slot& slot) {
    switch (slot.kind) {
      case Kind::Null:
      case Kind::Boolean:
      case Kind::Number:
        return slot.text.size;
      case Kind::String:
      case Kind::BigInt:
      case Kind::Date:
      case Kind::RegExp:
      case Kind::ArrayBuffer:
        return quoted_size(graph_.raw_string(slot));
      case Kind::Boxed:
      case Kind::View:
      case Kind::Error:
      case Kind::OwnProtoObject:
        return of(graph_.links(slot)[0].target);
      default:
        return measure_container(slot);
    }
  }

  std::size_t measure_container(const value::Slot& slot) {
    const bool has_keys = slot.kind == Kind::Object || slot.kind == Kind::BareObject;
    // Each item is followed by a comma or the closing bracket.
    std::size_t size = 1;
    if (slot.kind == Kind::Map) size += slot.link_count;
    if (slot.kind == Kind::SparseArray) size += (kNullSize + 1) * (slot.length - slot.link_count);
    for (const value::Link& link : graph_.links(slot)) {
      if (has_keys && link.target == value::kUndefined) continue;
      if (has_keys) size += quoted_size(graph_.text(link.key)) + 1;
      size = std::min(size + of(link.target) + 1, kLargest);
    }
    return std::max<std::size_t>(size, 2);
  }

  const value::Graph& graph_;
  std::vector<std::size_t> known_;
};

}  // namespace

std::size_t json_size(const value::Graph& graph) {
  return Sizes(graph).of(graph.root());
}

std::string buffer_of(const value::Graph& graph, const value::Slot& slot) {
  const value::Slot& buffer = slot.kind == Kind::View ? graph[graph.links(slot)[0].target] : slot;
  auto bytes = base::from_base64(value::unescape(graph.raw_string(buffer)), base::Base64::Standard);
  if (!bytes) throw std::invalid_argument("a buffer is not in base64");
  return std::move(*bytes);
}

std::string_view text_of_leaf(const value::Graph& graph, const value::Slot& slot) {
  if (slot.kind != Kind::RegExp) return graph.raw_string(slot);
  const std::string_view written = graph.text(slot.text);
  return value::JsonScanner(written.substr(written.find(',') + 1)).raw_string();
}

}  // namespace mantlet::output
