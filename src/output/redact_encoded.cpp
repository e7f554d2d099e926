// Redacts run-js-v1 in two steps. A walk decides what each slot becomes, and notes that in a plan.
// Only if something changed is the plan written out, from its root, so that no slot that was
// replaced stays behind in the text.
//
// A slot is planned once however often it is used, which keeps sharing and cycles. The exception is
// a slot that a path rule passes through: it gets a copy, since the rule is for that place alone.

#include <map>
#include <stdexcept>
#include <utility>

#include "output/encoded.h"
#include "output/encoded_plan.h"
#include "output/json_string.h"
#include "output/redactor.h"

namespace mantlet::output {
namespace {

using value::Kind;
using value::Link;
using value::Ref;
using value::Slot;

constexpr Ref kUnplanned = value::kHole;
// Only the start of a string is needed to judge it by its key.
constexpr std::size_t kJudgedStartBytes = 256;

class Planner {
 public:
  Planner(const value::Graph& graph, Redactor& redactor)
      : graph_(graph), redactor_(redactor), plan_(graph), planned_(graph.size(), kUnplanned) {}

  std::optional<std::string> run() {
    const Ref root = visit(graph_.root());
    return has_changed_ ? std::optional(plan_.write(root)) : std::nullopt;
  }

 private:
  // The keys of one container, or the items of one Set.
  struct Keys {
    std::vector<std::string*> changed;
    std::vector<std::string_view> raw_unchanged;
  };

  // Returns the node for the value at the redactor's present step.
  Ref visit(Ref ref) {
    if (const auto replaced = replace_whole(ref)) return *replaced;
    if (ref < 0) return ref;
    if (graph_[ref].link_count == 0) return visit_leaf(ref);

    Ref& planned = planned_[static_cast<std::size_t>(ref)];
    const bool is_copy = redactor_.is_on_a_path();
    if (planned != kUnplanned && !is_copy) return planned;
    // A cycle that leads back here gets the copy too, or it would show what the rule hid.
    const Ref node = plan_.add(ref);
    const Ref shared = std::exchange(planned, node);
    value::check_depth(depth_++);
    visit_items(graph_[ref], node);
    --depth_;
    if (is_copy) planned = shared;
    return node;
  }

  [[gnu::noinline]] std::optional<Ref> replace_whole(Ref ref) {
    if (ref == value::kHole || ref == value::kUndefined) return std::nullopt;
    std::optional<std::string_view> string;
    if (graph_.is(ref, Kind::String))
      string = graph_.raw_string(graph_[ref]).substr(0, kJudgedStartBytes);
    const auto replacement = redactor_.replacement_here(string);
    if (!replacement) return std::nullopt;
    record(*replacement);
    return plan_.add_string(replacement->text);
  }

  [[gnu::noinline]] Ref visit_leaf(Ref ref) {
    const Ref node = plan_leaf(ref);
    if (const Rewritten* rewritten = rewritten_leaf(ref)) record(*rewritten);
    return node;
  }

  Ref plan_leaf(Ref ref) {
    Ref& planned = planned_[static_cast<std::size_t>(ref)];
    if (planned != kUnplanned) return planned;
    const Slot& slot = graph_[ref];
    std::optional<Rewritten> rewritten;
    if (slot.kind == Kind::ArrayBuffer) {
      rewritten = redactor_.mask(buffer_of(graph_, slot));
      if (rewritten) planned = plan_.add_buffer(rewritten->text);
    } else if (slot.kind == Kind::String || slot.kind == Kind::RegExp) {
      // What is left of a RegExp might not compile, so it becomes a string.
      rewritten = redactor_.rewrite(JsonString(text_of_leaf(graph_, slot)).text());
      if (rewritten) planned = plan_.add_string(rewritten->text);
    }
    if (!rewritten) return planned = plan_.add(ref);
    rewritten_leaves_.emplace(ref, std::move(*rewritten));
    return planned;
  }

  const Rewritten* rewritten_leaf(Ref ref) const {
    const auto found = rewritten_leaves_.find(ref);
    return found == rewritten_leaves_.end() ? nullptr : &found->second;
  }

  void visit_items(const Slot& slot, Ref node) {
    const std::span<const Link> links = graph_.links(slot);
    Keys keys;
    switch (slot.kind) {
      case Kind::Object:
      case Kind::BareObject:
        for (std::size_t i = 0; i < links.size(); ++i)
          visit_member(links[i], node, i, keys);
        break;
      case Kind::Map:
        for (std::size_t i = 0; i < links.size(); i += 2)
          visit_entry(links, node, i, keys);
        break;
      case Kind::OwnProtoObject:
        visit_own_entries(links[0].target, node, keys);
        break;
      case Kind::Error:
        visit_error_fields(links[0].target, node);
        break;
      case Kind::Boxed:
      case Kind::View:
        plan_.link(node, 0, links[0].target < 0 ? links[0].target : visit_leaf(links[0].target));
        break;
      default:
        for (std::size_t i = 0; i < links.size(); ++i) {
          const Redactor::Step step(redactor_,
                                    slot.kind == Kind::SparseArray ? links[i].key.offset : i);
          const Ref item = visit(links[i].target);
          plan_.link(node, i, slot.kind == Kind::Set ? as_key(item, keys) : item);
        }
    }
    if (!keys.changed.empty()) separate(keys);
  }

  void visit_member(const Link& link, Ref node, std::size_t position, Keys& keys) {
    const JsonString key(graph_.text(link.key));
    const auto renamed = redactor_.rewrite(key.text());
    const Redactor::Step step(redactor_, key.text(), renamed ? renamed->text : key.text());
    if (renamed) {
      record(*renamed);
      keys.changed.push_back(&plan_.rename(node, position, renamed->text));
    } else {
      keys.raw_unchanged.push_back(graph_.text(link.key));
    }
    plan_.link(node, position, visit(link.target));
  }

  // A key at `position`, and its value after it.
  void visit_entry(std::span<const Link> links, Ref node, std::size_t position, Keys& keys) {
    const Ref key = links[position].target;
    const Ref item = links[position + 1].target;
    if (!graph_.is(key, Kind::String)) {
      const Redactor::Step step(redactor_, position / 2);
      plan_.link(node, position, as_key(visit(key), keys));
      plan_.link(node, position + 1, visit(item));
      return;
    }
    const Ref key_node = plan_leaf(key);
    const Rewritten* renamed = rewritten_leaf(key);
    const std::string& name = name_of(key);
    const Redactor::Step step(redactor_, name, renamed ? renamed->text : name);
    if (renamed) record(*renamed);
    plan_.link(node, position, as_key(key_node, keys));
    plan_.link(node, position + 1, visit(item));
  }

  // One long string can be the key of many entries.
  const std::string& name_of(Ref string) {
    const auto [name, is_new] = names_.try_emplace(string);
    if (is_new) name->second = value::unescape(graph_.raw_string(graph_[string]));
    return name->second;
  }

  // The fields' names belong to the encoding, so they stay.
  void visit_error_fields(Ref fields, Ref error) {
    const Ref node = add_part(fields, error, 0);
    std::size_t position = 0;
    for (const Link& link : graph_.links(graph_[fields])) {
      const std::string_view name = graph_.text(link.key);
      const Redactor::Step step(redactor_, name, name);
      plan_.link(node, position++, visit(link.target));
    }
  }

  // `parts` is [hasNoPrototype, [[key, value], ...]].
  void visit_own_entries(Ref parts, Ref object, Keys& keys) {
    const std::span<const Link> halves = pair_in(parts);
    if (!graph_.is(halves[0].target, Kind::Boolean) || !graph_.is(halves[1].target, Kind::Array)) {
      throw std::invalid_argument("an object has no entries");
    }
    const Ref parts_node = add_part(parts, object, 0);
    plan_.link(parts_node, 0, plan_leaf(halves[0].target));
    const Ref entries = add_part(halves[1].target, parts_node, 1);
    std::size_t position = 0;
    for (const Link& entry : graph_.links(graph_[halves[1].target])) {
      const std::span<const Link> pair = pair_in(entry.target);
      visit_entry(pair, add_part(entry.target, entries, position++), 0, keys);
    }
  }

  std::span<const Link> pair_in(Ref ref) const {
    if (graph_.is(ref, Kind::Array) && graph_[ref].link_count == 2)
      return graph_.links(graph_[ref]);
    throw std::invalid_argument("an object's entry is not a pair");
  }

  Ref add_part(Ref part, Ref owner, std::size_t position) {
    const Ref node = plan_.add(part);
    plan_.link(owner, position, node);
    return node;
  }

  // A new string gets a node of its own, which may yet be numbered.
  Ref as_key(Ref node, Keys& keys) {
    if (node < 0) return node;
    if (const std::string* string = plan_.new_string(node)) {
      const Ref own = plan_.add_string(*string);
      keys.changed.push_back(plan_.new_string(own));
      return own;
    }
    const Ref original = plan_.original(node);
    if (graph_.is(original, Kind::String))
      keys.raw_unchanged.push_back(graph_.raw_string(graph_[original]));
    return node;
  }

  [[gnu::noinline]] void separate(const Keys& keys) {
    std::vector<std::string> unchanged;
    for (const std::string_view raw : keys.raw_unchanged) {
      plan_.spend(raw.size());
      unchanged.push_back(value::unescape(raw));
    }
    make_distinct(keys.changed, unchanged);
  }

  void record(const Rewritten& rewritten) {
    has_changed_ = true;
    redactor_.record(rewritten);
  }

  const value::Graph& graph_;
  Redactor& redactor_;
  Plan plan_;
  std::vector<Ref> planned_;
  std::map<Ref, Rewritten> rewritten_leaves_;
  std::map<Ref, std::string> names_;
  int depth_ = 0;
  bool has_changed_ = false;
};

}  // namespace

std::optional<std::string> redact_encoded(const value::Graph& graph, Redactor& redactor) {
  return Planner(graph, redactor).run();
}

}  // namespace mantlet::output
