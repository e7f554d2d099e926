#include "policy/rule_index.h"

#include <algorithm>
#include <map>

#include "policy/clause.h"

namespace mantlet::policy {
namespace {

template <typename Item>
void sort_distinct(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

}  // namespace

// A rule is false unless the value at `path` is, holds or starts with one of `values`.
struct RuleIndex::Key {
  enum class Kind { Value, Element, Prefix };

  const Path* path;
  Kind kind;
  std::vector<const Json*> values;
};

std::vector<RuleIndex::Key> RuleIndex::keys_of(const Rule& rule) {
  std::vector<Key> keys;
  for (const Clause& clause : rule.conditions.clauses()) {
    for (const Check& check : clause.checks) {
      const auto add = [&](Key::Kind kind, std::vector<const Json*> values) {
        keys.push_back({&clause.path, kind, std::move(values)});
      };
      const auto* listed = std::get_if<ValueSet>(&check.prepared);
      if (check.op == Operator::Equals) {
        add(Key::Kind::Value, {&check.operand()});
      } else if (check.op == Operator::Prefix) {
        add(Key::Kind::Prefix, {&check.operand()});
      } else if (check.op == Operator::In) {
        add(Key::Kind::Value, {listed->begin(), listed->end()});
      } else if (check.op == Operator::ContainsAny) {
        add(Key::Kind::Element, {listed->begin(), listed->end()});
      } else if (check.op == Operator::ContainsAll) {
        for (const Json* needed : *listed) {
          add(Key::Kind::Element, {needed});
        }
      }
    }
  }
  return keys;
}

void RuleIndex::Shelf::file(const Key& key, std::size_t place) {
  path = key.path;
  ++size;
  for (const Json* value : key.values) {
    if (key.kind != Key::Kind::Prefix) {
      (key.kind == Key::Kind::Value ? by_value : by_element)[value].push_back(place);
      continue;
    }
    const std::string& prefix = value->as_string();
    by_prefix[prefix].push_back(place);
    with_prefix.push_back(place);
    const auto at = std::ranges::lower_bound(prefix_lengths, prefix.size());
    if (at == prefix_lengths.end() || *at != prefix.size())
      prefix_lengths.insert(at, prefix.size());
  }
}

std::size_t RuleIndex::Shelf::count_sharing(const Key& key) const {
  if (key.kind == Key::Kind::Prefix) return by_prefix.at(key.values.front()->as_string()).size();
  std::size_t count = 0;
  for (const Json* value : key.values) {
    count += (key.kind == Key::Kind::Value ? by_value : by_element).at(value).size();
  }
  return count;
}

void RuleIndex::Shelf::look_up(const Json& value, std::vector<const Places*>& found) const {
  const auto take = [&found](const auto& map, const auto& key) {
    if (const auto entry = map.find(key); entry != map.end()) found.push_back(&entry->second);
  };
  take(by_value, &value);
  if (value.is_array() && !by_element.empty()) {
    for (const Json& element : value.as_array()) {
      take(by_element, &element);
    }
  }
  if (!value.is_string()) {
    if (!value.is_null()) found.push_back(&with_prefix);
    return;
  }
  const std::string_view text = value.as_string();
  for (const std::size_t length : prefix_lengths) {
    if (length > text.size()) break;
    take(by_prefix, text.substr(0, length));
  }
}

RuleIndex::RuleIndex(const std::vector<Rule>& rules) {
  // Filing every rule under all its keys shows which of them tell rules apart.
  std::vector<std::vector<Key>> keys;
  std::map<std::string_view, Shelf> census;
  for (const Rule& rule : rules) {
    for (const Key& key : keys.emplace_back(keys_of(rule))) {
      census[key.path->text()].file(key, 0);
    }
  }
  // Roughly the chance that the rule is tested, plus its share in looking up the path.
  const auto cost = [&census](const Key& key) {
    const Shelf& shelf = census.at(key.path->text());
    return static_cast<double>(shelf.count_sharing(key) + 1) / static_cast<double>(shelf.size);
  };

  std::map<std::string_view, Shelf> chosen;
  for (std::size_t place = 0; place < rules.size(); ++place) {
    const auto best = std::ranges::min_element(keys[place], {}, cost);
    if (best == keys[place].end()) {
      unfiled_.push_back(place);
    } else {
      chosen[best->path->text()].file(*best, place);
    }
  }
  for (auto& [path, shelf] : chosen) {
    shelves_.push_back(std::move(shelf));
  }
}

RuleIndex::Places RuleIndex::candidates(const Json& action) const {
  std::vector<const Places*> found;
  Json scratch;
  for (const Shelf& shelf : shelves_) {
    if (const Json* value = shelf.path->find(action, scratch)) shelf.look_up(*value, found);
  }
  // An array can name one list any number of times.
  sort_distinct(found);

  Places places = unfiled_;
  for (const Places* some : found) {
    places.insert(places.end(), some->begin(), some->end());
  }
  sort_distinct(places);
  return places;
}

}  // namespace mantlet::policy
