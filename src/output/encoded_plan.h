#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "value/graph.h"

namespace mantlet::output {

// A value that is being made from another. Its nodes are that value's slots with other links, and
// new strings and buffers. They are numbered as slots are, so a link can also be a constant.
class Plan {
 public:
  explicit Plan(const value::Graph& graph);

  // Each of the node's links must then be set.
  value::Ref add(value::Ref slot);
  value::Ref add_string(const std::string& text);
  value::Ref add_buffer(const std::string& bytes);

  void link(value::Ref node, std::size_t position, value::Ref target);
  // The result, like that of `new_string`, lasts as long as the plan and may be changed.
  std::string& rename(value::Ref node, std::size_t position, const std::string& key);

  // Null unless `add_string` made it.
  std::string* new_string(value::Ref node);
  // Negative unless `add` made it.
  value::Ref original(value::Ref node) const { return at(node).original; }

  // Sharing lets a small value ask for much copying. Throws std::runtime_error past a limit.
  void spend(std::size_t bytes);

  // Only what the root leads to is written.
  std::string write(value::Ref root) const;

 private:
  class Output;

  struct Node {
    value::Kind kind;
    value::Ref original = value::kUndefined;
    // In `links_` if it has an original, and otherwise in `texts_`.
    std::size_t first = 0;
  };

  const Node& at(value::Ref node) const { return nodes_[static_cast<std::size_t>(node)]; }
  value::Ref append(Node node);
  value::Ref add_text(value::Kind kind, std::string text);

  const value::Graph& graph_;
  std::vector<Node> nodes_;
  std::vector<value::Ref> links_;
  std::deque<std::string> texts_;
  // By position in `links_`.
  std::map<std::size_t, std::string> keys_;
  std::size_t spare_bytes_;
};

}  // namespace mantlet::output
