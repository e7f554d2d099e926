#include <algorithm>
#include <vector>

#include "value/convert.h"
#include "value/json_text.h"

namespace mantlet::value {
namespace {

class Copier {
 public:
  Copier(Writer& writer, const Graph& graph, KeyOrder order)
      : writer_(writer), graph_(graph), order_(order), copies_(graph.size(), kHole) {}

  Ref copy(Ref ref) {
    if (ref < 0) return ref;
    Ref& copied = copies_[static_cast<std::size_t>(ref)];
    if (copied != kHole) return copied;
    const Slot& slot = graph_[ref];
    copied = copy_primitive(slot);
    if (copied != kHole) return copied;

    copied = writer_.reserve();
    // Sorting changes the path by which a shared slot is first reached, and so its depth.
    if (slot.link_count > 0) check_depth(depth_);
    ++depth_;
    if (slot.kind == Kind::Array || slot.kind == Kind::SparseArray) {
      copy_array(slot, copied);
    } else if (slot.kind == Kind::Object || slot.kind == Kind::BareObject) {
      copy_object(slot, copied);
    } else {
      copy_tagged(slot, copied);
    }
    --depth_;
    return copied;
  }

 private:
  // Returns kHole for any other kind.
  Ref copy_primitive(const Slot& slot) {
    const std::string_view text = graph_.text(slot.text);
    if (slot.kind == Kind::Null) return writer_.null();
    if (slot.kind == Kind::Boolean) return writer_.boolean(text == "true");
    if (slot.kind == Kind::Number) return writer_.number(to_number(text));
    if (slot.kind == Kind::String) return writer_.string(unescape(graph_.raw_string(slot)));
    if (slot.kind == Kind::BigInt) return writer_.big_integer(graph_.raw_string(slot));
    return kHole;
  }

  void copy_array(const Slot& slot, Ref into) {
    const bool sparse = slot.kind == Kind::SparseArray;
    std::vector<Writer::Item> items;
    std::uint32_t position = 0;
    for (const Link& link : graph_.links(slot)) {
      const std::uint32_t index = sparse ? link.key.offset : position++;
      if (link.target != kHole) items.push_back({index, copy(link.target)});
    }
    writer_.fill_array(into, sparse ? slot.length : slot.link_count, items);
  }

  void copy_object(const Slot& slot, Ref into) {
    using Original = std::pair<std::string, Ref>;
    std::vector<Original> originals;
    for (const Link& link : graph_.links(slot)) {
      originals.emplace_back(unescape(graph_.text(link.key)), link.target);
    }
    if (order_ == KeyOrder::Sorted) std::ranges::stable_sort(originals, {}, &Original::first);

    std::vector<Writer::Member> members;
    members.reserve(originals.size());
    for (const auto& [key, target] : originals) {
      members.push_back({key, copy(target)});
    }
    if (slot.kind == Kind::Object) {
      writer_.fill_object(into, members);
    } else {
      writer_.fill_bare_object(into, members);
    }
  }

  void copy_tagged(const Slot& slot, Ref into) {
    std::vector<Ref> items;
    std::string_view rest = graph_.text(slot.text);
    rest.remove_suffix(1);
    const auto skip_field = [&rest] {
      rest = rest.contains(',') ? rest.substr(rest.find(',') + 1) : std::string_view();
    };
    skip_field();
    for (const Link& link : graph_.links(slot)) {
      items.push_back(copy(link.target));
      skip_field();
    }
    writer_.fill_tagged(into, graph_.tag(slot), items, rest);
  }

  Writer& writer_;
  const Graph& graph_;
  KeyOrder order_;
  std::vector<Ref> copies_;
  int depth_ = 0;
};

}  // namespace

Ref copy_into(Writer& writer, const Graph& graph, KeyOrder order) {
  return Copier(writer, graph, order).copy(graph.root());
}

}  // namespace mantlet::value
