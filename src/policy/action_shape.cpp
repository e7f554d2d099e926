#include "policy/action_shape.h"

#include <algorithm>
#include <vector>

#include "base/spelling.h"

namespace mantlet::policy {
namespace {

// Null stands for anything, and a list's one item for all its items.
constexpr std::string_view kShape = R"({
  "id": "",
  "principal": {"id": "", "type": "", "roles": [""], "claims": null},
  "agent": {"id": "", "version": "", "framework": "", "modelProvider": "", "model": ""},
  "environment": "",
  "server": {"id": "", "transport": "", "endpoint": "", "integrity": null},
  "tool": {"name": "", "namespace": "", "capabilities": [""], "annotations": null,
           "schemaHash": "", "outputSchemaHash": "", "descriptionHash": "", "annotationsHash": ""},
  "arguments": null,
  "args": [null],
  "tenant": {"id": ""},
  "session": {"id": ""},
  "task": {"id": "", "purpose": ""},
  "resources": [{"type": "", "id": "", "ownerId": "", "tenantId": "", "classification": ""}],
  "destination": {"type": "", "value": ""},
  "trace": {"traceId": "", "spanId": "", "parentActionId": "", "depth": 0},
  "metadata": null,
  "usage": {"retry": 0, "cost": 0, "monetaryValue": 0, "currency": ""},
  "labels": [""]
})";

const Json& action_shape() {
  static const Json kParsed = Json::parse(kShape);
  return kParsed;
}

// Null if the shape has no such step.
const Json* descend(const Json& shape, std::string_view step) {
  static const Json kLength = 0;
  if (shape.is_null()) return &shape;
  if (!shape.is_array()) return child_of(shape, step);
  if (step == "length") return &kLength;
  const bool is_index = !step.empty() && step.find_first_not_of("0123456789") == step.npos;
  return is_index ? &shape.at(0) : nullptr;
}

std::string_view nearest_step(const Json& shape, std::string_view step) {
  if (shape.is_array()) return step.starts_with("len") || step == "size" ? "length" : "0";
  if (step == "name" && shape.find("id") != nullptr) return "id";
  std::vector<std::string_view> names;
  for (const auto& [name, member] : shape.as_object()) {
    // Swapped letters are the commonest slip, and count as two wrong ones in an edit distance.
    if (std::ranges::is_permutation(name, step)) return name;
    names.emplace_back(name);
  }
  return base::nearest_word(step, names);
}

}  // namespace

Kind kind_of(const Json& value) {
  if (value.is_string()) return Kind::Text;
  if (value.is_number()) return Kind::Number;
  if (value.is_array()) return Kind::List;
  return value.is_object() ? Kind::Mapping : Kind::Other;
}

std::optional<Kind> kind_at(const Path& path) {
  const Json* shape = &action_shape();
  for (const std::string& step : path.steps()) {
    shape = descend(*shape, step);
    if (shape == nullptr) return std::nullopt;
  }
  return shape->is_null() ? Kind::Any : kind_of(*shape);
}

std::string nearest_path(const Path& path) {
  std::string nearest;
  const Json* shape = &action_shape();
  for (std::string_view step : path.steps()) {
    if (shape->is_string() || shape->is_number()) break;
    const bool skips_an_index = shape->is_array() && child_of(shape->at(0), step) != nullptr;
    if (skips_an_index) {
      shape = &shape->at(0);
      nearest += ".0";
    }
    if (descend(*shape, step) == nullptr) step = nearest_step(*shape, step);
    shape = descend(*shape, step);
    nearest.append(nearest.empty() ? "" : ".").append(step);
  }
  return nearest;
}

}  // namespace mantlet::policy
