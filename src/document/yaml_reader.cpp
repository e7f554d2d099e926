// YAML is first read as a graph in which an alias shares what it names. So the size of the whole
// is known, and an alias bomb is refused, before anything is copied.

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <deque>
#include <istream>
#include <unordered_map>

#include "base/text.h"
#include "document/tree.h"
#include "document/yaml_input.h"
#include "document/yaml_scalar.h"

namespace mantlet::document {
namespace {

constexpr std::size_t kMaxExpandedBytes = kMaxJsonBytes;
constexpr const char* kNoTabs = "indent with spaces, not tabs";

enum class Kind { Scalar, List, Mapping };

struct Item {
  Kind kind;
  std::size_t offset;
  YAML::anchor_t anchor;
  Json scalar;
  // Of a mapping, keys and values in turn.
  std::vector<const Item*> children;
  // With every alias expanded.
  std::size_t values = 1;
  std::size_t bytes = 0;
  std::size_t height = 0;
};

std::size_t offset_of(const YAML::Mark& mark) {
  return static_cast<std::size_t>(std::max(mark.pos, 0));
}

class Collector : public YAML::EventHandler {
 public:
  Collector(const Source& source, YamlInput& input) : source_(source), input_(input) {}

  // Null if the text has no document.
  const Item* root() const { return root_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (root_ == nullptr) return;
    source_.fail(offset_of(mark), "expected the end of the text, which may hold only one document");
  }

  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // An empty value is reported where the next token is, which may be many lines later.
    const std::size_t last = input_.last_event();
    Item& item = start(Kind::Scalar, mark, anchor);
    if (is_within_mapping() && !expects_key()) item.offset = last;
    finish(item);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    Item& item = start(Kind::Scalar, mark, anchor);
    if (expects_key() && tag == "?" && text == "<<") {
      source_.fail(item.offset, "YAML 1.2 has no merge key (<<); write the keys out");
    }
    item.scalar = resolve_scalar(tag, as_written(text));
    item.bytes = text.size();
    finish(item);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    input_.note_event(offset_of(mark));
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) source_.fail(offset_of(mark), "an alias is within its own anchor");
    attach(*found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(start(Kind::List, mark, anchor));
    check_collection_tag(tag, "seq");
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(start(Kind::Mapping, mark, anchor));
    check_collection_tag(tag, "map");
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  bool is_within_mapping() const { return !open_.empty() && open_.back()->kind == Kind::Mapping; }
  bool expects_key() const { return is_within_mapping() && open_.back()->children.size() % 2 == 0; }

  Item& start(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    input_.note_event(offset_of(mark));
    return items_.emplace_back(kind, offset_of(mark), anchor);
  }

  void open(Item& item) {
    if (open_.size() == kMaxYamlDepth) refuse_nesting(source_, item.offset);
    item.height = 1;
    open_.push_back(&item);
  }

  void close() {
    const Item& item = *open_.back();
    open_.pop_back();
    finish(item);
  }

  void finish(const Item& item) {
    if (item.anchor != YAML::NullAnchor) anchors_[item.anchor] = &item;
    attach(item);
  }

  void attach(const Item& item) {
    if (open_.empty()) {
      root_ = &item;
      return;
    }
    if (expects_key() && item.scalar.is_null()) {
      source_.fail(item.offset, "a key must be text; put it in quotes");
    }
    Item& parent = *open_.back();
    parent.children.push_back(&item);
    parent.values += item.values;
    parent.bytes += item.bytes;
    parent.height = std::max(parent.height, item.height + 1);
    if (parent.height > kMaxYamlDepth) refuse_nesting(source_, input_.last_event());
    if (parent.values > kMaxValues || items_.size() > kMaxValues) refuse_size(kMaxValues, "values");
    if (parent.bytes > kMaxExpandedBytes) refuse_size(kMaxExpandedBytes, "bytes");
  }

  [[noreturn]] void refuse_size(std::size_t limit, const std::string& unit) const {
    source_.fail(input_.last_event(), "more than " + std::to_string(limit) + " " + unit +
                                          ", counting what aliases repeat");
  }

  const Source& source_;
  YamlInput& input_;
  std::deque<Item> items_;
  std::vector<Item*> open_;
  std::unordered_map<YAML::anchor_t, const Item*> anchors_;
  const Item* root_ = nullptr;
};

Json expand(const Item& item, Place& place) {
  place.offset = item.offset;
  if (item.kind == Kind::Scalar) return item.scalar;
  if (item.kind == Kind::List) {
    Json::Array items;
    for (const Item* child : item.children) {
      items.push_back(expand(*child, place.children.emplace_back()));
    }
    return items;
  }
  Json::Object members;
  for (std::size_t i = 0; i + 1 < item.children.size(); i += 2) {
    const Item& key = *item.children[i];
    Place& member = place.children.emplace_back();
    member.key_offset = key.offset;
    members.emplace_back(key.scalar.is_string() ? key.scalar.as_string() : key.scalar.dump(),
                         expand(*item.children[i + 1], member));
  }
  return members;
}

bool is_indented_with_tab(std::string_view text, std::size_t offset) {
  const std::string_view line = text.substr(text.substr(0, offset).rfind('\n') + 1);
  return line.substr(0, line.find_first_not_of(" \t")).contains('\t');
}

// yaml-cpp names what its scanner missed. The author needs to hear what to look for.
std::string explain(const std::string& message) {
  namespace yaml = YAML::ErrorMsg;
  const std::pair<std::string_view, std::string_view> explanations[] = {
      {yaml::MAP_VALUE, "unexpected colon; check the indentation, or put the text in quotes"},
      {yaml::END_OF_MAP, "this does not line up with the keys above it, or follows a value"},
      {yaml::END_OF_SEQ, "this does not line up with the list items above it"},
      {yaml::BLOCK_ENTRY, "a list item cannot start here; check the indentation"},
      {yaml::END_OF_MAP_FLOW, "expected ',' or '}'"},
      {yaml::END_OF_SEQ_FLOW, "expected ',' or ']'; in a list, put text that holds ${ in quotes"},
      {yaml::EOF_IN_SCALAR, "a quote here or just after is never closed"},
      {yaml::TAB_IN_INDENTATION, kNoTabs},
      {yaml::ALIAS_NOT_FOUND, "put text that starts with * in quotes"},
      {yaml::UNKNOWN_ANCHOR, "this alias has no anchor; put text that starts with * in quotes"},
      {yaml::INVALID_ESCAPE, "unknown escape; single quotes keep a backslash as it is"},
      {yaml::UNKNOWN_TOKEN, "unexpected character; put the text in quotes"},
  };
  for (const auto& [start, explanation] : explanations) {
    if (message.starts_with(start)) return std::string(explanation);
  }
  return base::escape_controls(base::to_bounded_utf8(message, 200));
}

}  // namespace

void read_yaml(Tree& tree) {
  const Source& source = *tree.source;
  YamlInput input(source);
  Collector collector(source, input);
  try {
    std::istream stream(&input);
    YAML::Parser parser(stream);
    // The second call finds whatever follows the document.
    if (parser.HandleNextDocument(collector)) parser.HandleNextDocument(collector);
  } catch (const YAML::Exception& failure) {
    const bool is_at_end = offset_of(failure.mark) >= source.text().size();
    const std::size_t offset = is_at_end ? input.last_event() : offset_of(failure.mark);
    const bool blames_tab = is_indented_with_tab(source.text(), offset);
    source.fail(offset, "invalid YAML: " + (blames_tab ? kNoTabs : explain(failure.msg)));
  } catch (const Invalid&) {
    throw;
  } catch (const std::invalid_argument& failure) {
    source.fail(input.last_event(), failure.what());
  }
  if (collector.root() != nullptr) tree.json = expand(*collector.root(), tree.root);
}

}  // namespace mantlet::document
