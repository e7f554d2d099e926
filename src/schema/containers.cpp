// The keywords that apply schemas to the items of an array or the members of an object.

#include "schema/references.h"
#include "schema/validator.h"

namespace mantlet::schema {

bool Validator::fits_child(const Rule& rule, const Json& parent, std::size_t index, Seen* seen) {
  const Json& child = parent.is_array() ? parent.at(index) : parent.as_object()[index].second;
  if (seen != nullptr) (*seen)[index] = true;
  return fits(rule, child, nullptr) || note_place(parent, index);
}

// Not inlined, so that its strings take no room in the frames of a deep recursion.
[[gnu::noinline]] bool Validator::note_place(const Json& parent, std::size_t index) {
  if (is_trying()) return false;
  place_.push_back(
      pointer_step(parent.is_array() ? std::to_string(index) : parent.as_object()[index].first));
  return false;
}

bool Validator::fits_items(const Rule& rule, const Json& array, Seen* seen) {
  for (std::size_t i = 0; i < array.as_array().size(); ++i) {
    const Rule* item = i < rule.prefix_items.size() ? rule.prefix_items[i] : rule.items;
    if (item == nullptr) break;
    if (item->types == 0) return complain("is not allowed", "items") || note_place(array, i);
    if (!fits_child(*item, array, i, seen)) return false;
  }
  return rule.contains == nullptr || fits_contains(rule, array, seen);
}

bool Validator::fits_contains(const Rule& rule, const Json& array, Seen* seen) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < array.as_array().size(); ++i) {
    if (!tries(*rule.contains, array.at(i), nullptr)) continue;
    ++count;
    if (seen != nullptr) (*seen)[i] = true;
  }
  return fits_count(count, rule.contained, {"contains", "maxContains", "matching item"});
}

bool Validator::fits_members(const Rule& rule, const Json& object, Seen* seen) {
  if (rule.property_names != nullptr && !fits_names(*rule.property_names, object)) return false;
  const Rule* additional = rule.additional_properties;
  const bool has_rules =
      !rule.properties.empty() || !rule.pattern_properties.empty() || additional != nullptr;
  for (std::size_t i = 0; has_rules && i < object.as_object().size(); ++i) {
    const std::string& key = object.as_object()[i].first;
    spend(1 + key.size() / 64);
    const auto named = rule.properties.find(key);
    bool is_known = named != rule.properties.end();
    if (is_known && !fits_child(*named->second, object, i, seen)) return false;
    for (const auto& [pattern, patterned] : rule.pattern_properties) {
      if (!matches(pattern, key)) continue;
      is_known = true;
      if (!fits_child(*patterned, object, i, seen)) return false;
    }
    if (is_known || additional == nullptr) continue;
    if (additional->types == 0) {
      return complain("is not allowed", "additionalProperties") || note_place(object, i);
    }
    if (!fits_child(*additional, object, i, seen)) return false;
  }
  return fits_dependencies(rule, object, seen);
}

bool Validator::fits_dependencies(const Rule& rule, const Json& object, Seen* seen) {
  for (const Dependency& dependency : rule.dependencies) {
    if (!has(object, dependency.trigger)) continue;
    if (!has_all(object, dependency.required, "dependentRequired")) return false;
    if (dependency.rule != nullptr && !fits(*dependency.rule, object, seen)) return false;
  }
  return true;
}

bool Validator::fits_names(const Rule& names, const Json& object) {
  for (std::size_t i = 0; i < object.as_object().size(); ++i) {
    const std::string& key = object.as_object()[i].first;
    spend(key.size() / 64);
    if (tries(names, Json(key), nullptr)) continue;
    return complain("has a name that is not allowed", "propertyNames") || note_place(object, i);
  }
  return true;
}

}  // namespace mantlet::schema
