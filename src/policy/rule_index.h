// Finds the few rules that could match an action, without looking at the others.
//
// Each rule is filed under one of its conditions, by the values that can satisfy it. The choice
// weighs how many other rules want the same values against the cost of one more path to look up.

#pragma once

#include <cstddef>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "policy/equality.h"
#include "policy/path.h"
#include "policy/rule.h"

namespace mantlet::policy {

// It points into the rules' conditions, which must outlive it.
class RuleIndex {
 public:
  // Places in the list of rules.
  using Places = std::vector<std::size_t>;

  RuleIndex() = default;
  explicit RuleIndex(const std::vector<Rule>& rules);

  // Ascending. Every rule that is left out is false for this action.
  Places candidates(const Json& action) const;

 private:
  struct Key;

  // The rules that are filed under one path.
  struct Shelf {
    void file(const Key& key, std::size_t place);
    std::size_t count_sharing(const Key& key) const;
    void look_up(const Json& value, std::vector<const Places*>& found) const;

    const Path* path = nullptr;
    std::size_t size = 0;
    ValueMap<Places> by_value;
    ValueMap<Places> by_element;
    std::unordered_map<std::string_view, Places> by_prefix;
    // Ascending.
    std::vector<std::size_t> prefix_lengths;
    // A prefix is undecidable for what is no string.
    Places with_prefix;
  };

  static std::vector<Key> keys_of(const Rule& rule);

  std::vector<Shelf> shelves_;
  Places unfiled_;
};

}  // namespace mantlet::policy
