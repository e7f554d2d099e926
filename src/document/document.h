// Settings that a person wrote, as YAML, JSON or an SDK's options. They are read strictly, and
// every complaint says where it applies.

#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mantlet/json.h"

namespace mantlet::document {

struct Diagnostic {
  // `policy.yaml:12:5: rules[2].effect: MESSAGE`, without the parts that are unknown.
  std::string text() const;

  // A file's name, or what stands for one, such as "outputGuard.policy".
  std::string source;
  // From 1, or 0 if there was no text.
  int line = 0;
  int column = 0;
  std::string path;
  std::string message;
};

struct Invalid : std::invalid_argument {
  explicit Invalid(Diagnostic problem)
      : std::invalid_argument(problem.text()), diagnostic(std::move(problem)) {}

  Diagnostic diagnostic;
};

struct Place;
struct Tree;

// One value of a document, which it keeps alive. Whatever does not fit throws Invalid.
class Node {
 public:
  // A file named .json is JSON, and any other is YAML 1.2. One that cannot be read is Invalid too.
  static Node read_file(const std::string& path);
  static Node parse_yaml(std::string_view text, std::string source);
  static Node parse_json(std::string_view text, std::string source);
  static Node of(Json json, std::string source);

  const Json& json() const;
  Diagnostic diagnostic(std::string message) const;
  // Points at the key of this member, not at its value.
  Diagnostic key_diagnostic(std::string message) const;
  [[noreturn]] void fail(std::string message) const;

  // Of a mapping. An unknown key is refused with the nearest known one.
  void allow_keys(std::initializer_list<std::string_view> keys) const;
  void allow_keys(std::span<const std::string_view> keys) const;
  std::optional<Node> find(std::string_view key) const;
  Node at(std::string_view key) const;
  std::vector<std::pair<std::string, Node>> members() const;

  std::vector<Node> items() const;
  std::vector<std::string> texts() const;

  const std::string& text() const;
  // A text in which a leading `~` stands for the home folder.
  std::string file_path() const;
  bool boolean() const;
  double number() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  // The position of this text among `words`.
  std::size_t choice(std::span<const std::string_view> words) const;

  // A copy in which every text is what `rewrite` makes of it, in the same place.
  Node with_texts(const std::function<std::string(const Node&)>& rewrite) const;

 private:
  explicit Node(std::shared_ptr<Tree> tree);
  Node(std::shared_ptr<const Tree> tree, const Place& place);

  Node child(std::size_t index) const;
  const Json::Object& mapping() const;
  [[noreturn]] void fail_expecting(const std::string& expected) const;
  Json rewritten(const std::function<std::string(const Node&)>& rewrite) const;

  std::shared_ptr<const Tree> tree_;
  const Place* place_;
};

}  // namespace mantlet::document
