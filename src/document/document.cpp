#include "document/document.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <unordered_set>

#include "base/ascii.h"
#include "base/spelling.h"
#include "base/text_file.h"
#include "document/tree.h"

namespace mantlet::document {
namespace {

bool is_plain_key(std::string_view key) {
  const auto is_plain = [](char c) {
    return base::is_alphanumeric(c) || c == '_' || c == '-' || c == '$';
  };
  return !key.empty() && key.size() <= 80 && std::ranges::all_of(key, is_plain);
}

std::string path_of(const Tree& tree, const Place& place) {
  if (place.parent == nullptr) return tree.path;
  const std::string path = path_of(tree, *place.parent);
  const auto index = static_cast<std::size_t>(&place - place.parent->children.data());
  if (place.parent->json->is_array()) return path + "[" + std::to_string(index) + "]";
  const std::string& key = place.parent->json->as_object()[index].first;
  if (!is_plain_key(key)) return path + "[" + quote(key) + "]";
  return path.empty() ? key : path + "." + key;
}

Diagnostic locate(const Tree& tree, const Place& place, std::size_t offset, std::string message) {
  Diagnostic problem = tree.source->diagnostic(offset, std::move(message));
  problem.path = path_of(tree, place);
  return problem;
}

// Ties each place to its value and its parent, and refuses a key that is given twice.
void link(const Tree& tree, Place& place, const Json& json) {
  place.json = &json;
  if (!json.is_array() && !json.is_object()) return;
  place.children.resize(json.is_array() ? json.as_array().size() : json.as_object().size());
  std::unordered_set<std::string_view> keys;
  for (std::size_t i = 0; i < place.children.size(); ++i) {
    Place& child = place.children[i];
    child.parent = &place;
    if (json.is_object() && !keys.insert(json.as_object()[i].first).second) {
      throw Invalid(locate(tree, child, child.key_offset, "duplicate key"));
    }
    link(tree, child, json.is_array() ? json.at(i) : json.as_object()[i].second);
  }
}

std::shared_ptr<Tree> parse(Source source, void (&read)(Tree&)) {
  auto tree = std::make_shared<Tree>(std::make_shared<const Source>(std::move(source)));
  read(*tree);
  return tree;
}

// Text is never quoted, since it could be a secret.
std::string describe(const Json& json) {
  if (json.is_null()) return "nothing (null)";
  if (json.is_string()) return "a string";
  if (json.is_array()) return "a list";
  if (json.is_object()) return "a mapping";
  return json.is_number() ? "the number " + json.dump() : json.dump();
}

std::string listed(std::span<const std::string_view> words) {
  std::string list;
  for (const std::string_view& word : words) {
    if (!list.empty()) list += &word == &words.back() ? " or " : ", ";
    list += quote(word);
  }
  return list;
}

std::string suggestion(std::string_view word, std::span<const std::string_view> candidates) {
  if (candidates.empty()) return "";
  return "; did you mean " + quote(base::nearest_word(word.substr(0, 80), candidates)) + "?";
}

// The nearest to a word that resembles none would mislead.
std::string hint_for_key(std::string_view key, std::span<const std::string_view> keys) {
  const auto resembles = [key](std::string_view known) {
    return base::is_close(key, known) || known.contains(key) || key.starts_with(known);
  };
  if (keys.empty() || std::ranges::any_of(keys, resembles)) return suggestion(key, keys);
  return "; expected " + listed(keys);
}

}  // namespace

std::string Diagnostic::text() const {
  std::string where = source;
  if (line > 0) where += (where.empty() ? "" : ":") + std::to_string(line);
  if (line > 0 && column > 0) where += ":" + std::to_string(column);
  if (!path.empty()) where += (where.empty() ? "" : ": ") + path;
  return where.empty() ? message : where + ": " + message;
}

Node::Node(std::shared_ptr<Tree> tree) : place_(&tree->root) {
  link(*tree, tree->root, tree->json);
  tree_ = std::move(tree);
}

Node::Node(std::shared_ptr<const Tree> tree, const Place& place)
    : tree_(std::move(tree)), place_(&place) {}

Node Node::read_file(const std::string& path) {
  const bool is_json = path.ends_with(".json") || path.ends_with(".JSON");
  std::string text;
  try {
    text = base::read_text_file(path, is_json ? kMaxJsonBytes : kMaxYamlBytes);
  } catch (const std::invalid_argument& failure) {
    // The message names the file.
    throw Invalid({.message = failure.what()});
  }
  const std::string name = base::display_name(path);
  return is_json ? parse_json(text, name) : parse_yaml(text, name);
}

Node Node::parse_yaml(std::string_view text, std::string source) {
  return Node(parse(Source(std::move(source), text, kMaxYamlBytes), read_yaml));
}

Node Node::parse_json(std::string_view text, std::string source) {
  return Node(parse(Source(std::move(source), text, kMaxJsonBytes), read_json));
}

Node Node::of(Json json, std::string source) {
  auto origin = std::make_shared<const Source>(std::move(source));
  return Node(std::make_shared<Tree>(std::move(origin), std::move(json)));
}

const Json& Node::json() const {
  return *place_->json;
}

Diagnostic Node::diagnostic(std::string message) const {
  return locate(*tree_, *place_, place_->offset, std::move(message));
}

Diagnostic Node::key_diagnostic(std::string message) const {
  const bool is_member = place_->parent != nullptr && place_->parent->json->is_object();
  const std::size_t offset = is_member ? place_->key_offset : place_->offset;
  return locate(*tree_, *place_, offset, std::move(message));
}

void Node::fail(std::string message) const {
  throw Invalid(diagnostic(std::move(message)));
}

void Node::fail_expecting(const std::string& expected) const {
  fail("expected " + expected + ", but found " + describe(json()));
}

Node Node::child(std::size_t index) const {
  return {tree_, place_->children[index]};
}

const Json::Object& Node::mapping() const {
  if (!json().is_object()) fail_expecting("a mapping of keys to values");
  return json().as_object();
}

void Node::allow_keys(std::initializer_list<std::string_view> keys) const {
  allow_keys(std::span(keys.begin(), keys.size()));
}

void Node::allow_keys(std::span<const std::string_view> keys) const {
  for (std::size_t i = 0; i < mapping().size(); ++i) {
    const std::string& key = mapping()[i].first;
    if (std::ranges::contains(keys, key)) continue;
    throw Invalid(child(i).key_diagnostic("unknown key " + quote(key) + hint_for_key(key, keys)));
  }
}

std::optional<Node> Node::find(std::string_view key) const {
  const Json::Object& all = mapping();
  const auto found = std::ranges::find(all, key, &Json::Object::value_type::first);
  if (found == all.end()) return std::nullopt;
  return child(static_cast<std::size_t>(found - all.begin()));
}

Node Node::at(std::string_view key) const {
  std::optional<Node> member = find(key);
  if (!member) fail("missing key " + quote(key));
  return std::move(*member);
}

std::vector<std::pair<std::string, Node>> Node::members() const {
  std::vector<std::pair<std::string, Node>> all;
  for (const auto& [key, member] : mapping()) {
    all.emplace_back(key, child(all.size()));
  }
  return all;
}

std::vector<Node> Node::items() const {
  if (!json().is_array()) fail_expecting("a list");
  std::vector<Node> all;
  all.reserve(place_->children.size());
  for (std::size_t i = 0; i < place_->children.size(); ++i) {
    all.push_back(child(i));
  }
  return all;
}

std::vector<std::string> Node::texts() const {
  std::vector<std::string> all;
  for (const Node& item : items()) {
    all.push_back(item.text());
  }
  return all;
}

const std::string& Node::text() const {
  if (json().is_number() || json().is_bool()) fail_expecting("a string (in quotes)");
  if (!json().is_string()) fail_expecting("a string");
  return json().as_string();
}

std::string Node::file_path() const {
  if (text() != "~" && !text().starts_with("~/")) return text();
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home != '/') fail("~ stands for HOME, which is not set");
  return home + text().substr(1);
}

bool Node::boolean() const {
  if (!json().is_bool()) fail_expecting("true or false");
  return json().as_bool();
}

double Node::number() const {
  if (!json().is_number() || !std::isfinite(json().as_number())) fail_expecting("a number");
  return json().as_number();
}

std::int64_t Node::integer(std::int64_t least, std::int64_t most) const {
  const double given = json().is_number() ? json().as_number() : NAN;
  if (std::trunc(given) == given && std::abs(given) < 0x1p63) {
    const auto whole = static_cast<std::int64_t>(given);
    if (whole >= least && whole <= most) return whole;
  }
  fail_expecting("a whole number from " + std::to_string(least) + " to " + std::to_string(most));
}

std::size_t Node::choice(std::span<const std::string_view> words) const {
  if (!json().is_string()) fail_expecting(listed(words));
  const auto found = std::ranges::find(words, text());
  if (found != words.end()) return static_cast<std::size_t>(found - words.begin());
  // The nearest to a word that is no slip, such as "block", may be its opposite.
  const bool is_slip = std::ranges::any_of(words, std::bind_front(base::is_close, text()));
  const std::string hint = words.size() > 2 && is_slip ? suggestion(text(), words) : "";
  fail("expected " + listed(words) + ", but found " + quote(text()) + hint);
}

Json Node::rewritten(const std::function<std::string(const Node&)>& rewrite) const {
  if (json().is_string()) return rewrite(*this);
  if (json().is_array()) {
    Json::Array copy;
    for (const Node& item : items()) {
      copy.push_back(item.rewritten(rewrite));
    }
    return copy;
  }
  if (!json().is_object()) return json();
  Json::Object copy;
  for (auto& [key, member] : members()) {
    copy.emplace_back(std::move(key), member.rewritten(rewrite));
  }
  return copy;
}

Node Node::with_texts(const std::function<std::string(const Node&)>& rewrite) const {
  auto copy =
      std::make_shared<Tree>(tree_->source, rewritten(rewrite), *place_, path_of(*tree_, *place_));
  copy->root.parent = nullptr;
  return Node(std::move(copy));
}

}  // namespace mantlet::document
