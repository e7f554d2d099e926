#include "output/encoded_plan.h"

#include <stdexcept>

#include "base/base64.h"
#include "value/json_text.h"
#include "value/writer.h"

namespace mantlet::output {

using value::Kind;
using value::Ref;
using value::Slot;

namespace {

constexpr std::size_t kSpareBytes = 128 << 20;
constexpr std::size_t kSpareBytesPerSlot = 256;

// What follows the tag and the links of a tagged slot.
std::string_view literals_of(std::string_view slot_text, std::size_t link_count) {
  std::string_view rest = slot_text.substr(0, slot_text.size() - 1);
  for (std::size_t field = 0; field <= link_count; ++field) {
    const std::size_t comma = rest.find(',');
    if (comma == std::string_view::npos) return {};
    rest.remove_prefix(comma + 1);
  }
  return rest;
}

}  // namespace

class Plan::Output {
 public:
  explicit Output(const Plan& plan)
      : plan_(plan), graph_(plan.graph_), written_(plan.nodes_.size(), value::kHole) {}

  std::string finish(Ref root) { return writer_.finish(write(root, 0)); }

 private:
  Ref write(Ref ref, int depth) {
    if (ref < 0) return ref;
    Ref& written = written_[static_cast<std::size_t>(ref)];
    if (written != value::kHole) return written;
    const Node& node = plan_.at(ref);
    if (const auto leaf = write_leaf(node)) return written = *leaf;

    written = writer_.reserve();
    const std::size_t link_count = graph_[node.original].link_count;
    if (link_count > 0) value::check_depth(depth);
    std::vector<Ref> items(link_count);
    for (std::size_t i = 0; i < link_count; ++i)
      items[i] = write(plan_.links_[node.first + i], depth + 1);
    fill(written, node, items);
    return written;
  }

  [[gnu::noinline]] std::optional<Ref> write_leaf(const Node& node) {
    if (node.original < 0) {
      const std::string& text = plan_.texts_[node.first];
      if (node.kind == Kind::String) return writer_.string(text);
      const Ref buffer = writer_.reserve();
      writer_.fill_tagged(buffer, "ArrayBuffer", {}, '"' + text + '"');
      return buffer;
    }
    const Slot& slot = graph_[node.original];
    switch (slot.kind) {
      case Kind::Null:
        return writer_.null();
      case Kind::Boolean:
        return writer_.boolean(graph_.text(slot.text) == "true");
      case Kind::Number:
        return writer_.number(value::to_number(graph_.text(slot.text)));
      case Kind::String:
        return writer_.string(value::unescape(graph_.raw_string(slot)));
      case Kind::BigInt:
        return writer_.big_integer(graph_.raw_string(slot));
      default:
        return std::nullopt;
    }
  }

  [[gnu::noinline]] void fill(Ref into, const Node& node, const std::vector<Ref>& items) {
    const Slot& slot = graph_[node.original];
    if (slot.kind == Kind::Array || slot.kind == Kind::SparseArray) {
      fill_array(into, slot, items);
    } else if (slot.kind == Kind::Object || slot.kind == Kind::BareObject) {
      fill_object(into, node, items);
    } else {
      writer_.fill_tagged(into, graph_.tag(slot), items,
                          literals_of(graph_.text(slot.text), items.size()));
    }
  }

  void fill_array(Ref into, const Slot& slot, const std::vector<Ref>& items) {
    const bool is_sparse = slot.kind == Kind::SparseArray;
    std::vector<value::Writer::Item> present;
    for (std::uint32_t i = 0; i < slot.link_count; ++i) {
      if (items[i] == value::kHole) continue;
      present.push_back({is_sparse ? graph_.links(slot)[i].key.offset : i, items[i]});
    }
    writer_.fill_array(into, is_sparse ? slot.length : slot.link_count, present);
  }

  void fill_object(Ref into, const Node& node, const std::vector<Ref>& items) {
    const auto links = graph_.links(graph_[node.original]);
    std::vector<std::string> keys(items.size());
    std::vector<value::Writer::Member> members(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) {
      const auto renamed = plan_.keys_.find(node.first + i);
      keys[i] = renamed == plan_.keys_.end() ? value::unescape(graph_.text(links[i].key))
                                             : renamed->second;
      members[i] = {keys[i], items[i]};
    }
    if (node.kind == Kind::Object) {
      writer_.fill_object(into, members);
    } else {
      writer_.fill_bare_object(into, members);
    }
  }

  const Plan& plan_;
  const value::Graph& graph_;
  value::Writer writer_;
  std::vector<Ref> written_;
};

Plan::Plan(const value::Graph& graph)
    : graph_(graph), spare_bytes_(kSpareBytes + kSpareBytesPerSlot * graph.size()) {
  nodes_.reserve(graph.size());
}

Ref Plan::append(Node node) {
  nodes_.push_back(node);
  return static_cast<Ref>(nodes_.size() - 1);
}

Ref Plan::add(Ref slot) {
  const Slot& original = graph_[slot];
  if (original.link_count > 0) spend(original.text.size);
  const std::size_t first = links_.size();
  links_.resize(first + original.link_count);
  return append({original.kind, slot, first});
}

Ref Plan::add_text(Kind kind, std::string text) {
  spend(text.size());
  texts_.push_back(std::move(text));
  return append({.kind = kind, .first = texts_.size() - 1});
}

Ref Plan::add_string(const std::string& text) {
  return add_text(Kind::String, text);
}

Ref Plan::add_buffer(const std::string& bytes) {
  return add_text(Kind::ArrayBuffer, base::to_base64(bytes, base::Base64::Standard));
}

void Plan::link(Ref node, std::size_t position, Ref target) {
  links_[at(node).first + position] = target;
}

std::string& Plan::rename(Ref node, std::size_t position, const std::string& key) {
  return keys_[at(node).first + position] = key;
}

std::string* Plan::new_string(Ref node) {
  const bool is_new_string = at(node).original < 0 && at(node).kind == Kind::String;
  return is_new_string ? &texts_[at(node).first] : nullptr;
}

void Plan::spend(std::size_t bytes) {
  if (bytes > spare_bytes_) throw std::runtime_error("The output is too large to redact.");
  spare_bytes_ -= bytes;
}

std::string Plan::write(Ref root) const {
  return Output(*this).finish(root);
}

}  // namespace mantlet::output
