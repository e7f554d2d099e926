#include "schema/typescript.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <stdexcept>
#include <vector>

#include "schema/references.h"
#include "schema/rules.h"
#include "schema/typescript_text.h"
#include "schema/values.h"

namespace mantlet::schema {
namespace {

constexpr int kMaxDepth = 32;
constexpr std::size_t kUsualBytesPerSchema = 64 * 1024;
constexpr std::size_t kMaxComparedBytes = 1 << 20;

struct Type {
  // For a place that binds more tightly than `|`.
  std::string operand() const { return is_compound ? "(" + text + ")" : text; }

  std::string text = "unknown";
  bool is_compound = false;
};

Type union_of(const std::vector<Type>& types) {
  std::set<std::string_view> seen{"never"};
  Type all{"never"};
  for (const Type& type : types) {
    if (type.text == "unknown") return type;
    if (!seen.insert(type.text).second) continue;
    if (all.text == "never") {
      all = type;
    } else {
      all.text.append(" | ").append(type.text);
      all.is_compound = true;
    }
  }
  return all;
}

Type intersection_of(std::vector<Type> types) {
  std::erase_if(types, [](const Type& type) { return type.text == "unknown"; });
  if (types.size() < 2) return types.empty() ? Type{} : types[0];
  Type all{"", true};
  for (const Type& type : types) {
    all.text.append(all.text.empty() ? "" : " & ").append(type.operand());
  }
  return all;
}

std::span<const Json> list_at(const Json& schema, std::string_view keyword) {
  const Json* list = schema.find(keyword);
  if (list == nullptr || !list->is_array()) return {};
  return list->as_array();
}

// What the schemas of all tools share.
struct Aliases {
  std::string unused_name(const std::string& wanted) {
    // `type_name` makes no underscores, so a numbered name is nobody else's.
    const int uses = ++name_uses[wanted];
    return uses == 1 ? wanted : wanted + "_" + std::to_string(uses);
  }

  std::size_t bytes_per_schema = kUsualBytesPerSchema;
  std::string declarations;
  std::map<std::string, int> name_uses{{"Promise", 1}, {"Array", 1}, {"Object", 1}, {"Date", 1}};
  // The names of definitions that refer to nothing, by their text.
  std::map<std::string, std::string> self_contained;
};

// Translates one schema. A reference is never expanded, so the work is linear.
class Translator {
 public:
  Translator(const Json& root, std::string root_name, Aliases& aliases)
      : root_(root),
        root_name_(std::move(root_name)),
        aliases_(aliases),
        references_(root, Dialect::Draft2020) {}

  std::string translate() {
    const Type type = type_of(root_, 0, "  ");
    while (!pending_.empty()) {
      const Json& target = *pending_.back();
      pending_.pop_back();
      const std::string text = type_of(target, 0, "").text;
      aliases_.declarations += paid((is_exhausted() ? "" : doc_comment(target, "")) + "type " +
                                    names_[&target] + " = ") +
                               text + ";\n";
    }
    // A root that refers to itself has just been declared.
    return names_.contains(&root_) ? names_[&root_] : type.text;
  }

 private:
  std::string paid(std::string text) {
    spent_ += text.size();
    return text;
  }

  bool is_exhausted() const { return spent_ > aliases_.bytes_per_schema; }

  Type type_of(const Json& schema, int depth, const std::string& indent) {
    if (schema == Json(false)) return {"never"};
    spent_ += 8;
    if (!schema.is_object() || depth > kMaxDepth || is_exhausted()) return {};
    if (const Json* only = schema.find("const")) return literals({only, 1});
    if (schema.find("enum") != nullptr) return literals(list_at(schema, "enum"));
    if (const Json* negated = schema.find("not"); negated && *negated == Json(Json::Object{})) {
      return {"never"};
    }

    std::vector<Type> parts{declared_type(schema, depth + 1, indent), alias(schema)};
    for (const Json& part : list_at(schema, "allOf")) {
      parts.push_back(type_of(part, depth + 1, indent));
    }
    for (const std::string_view keyword : {"anyOf", "oneOf"}) {
      std::vector<Type> branches;
      for (const Json& branch : list_at(schema, keyword)) {
        branches.push_back(type_of(branch, depth + 1, indent));
      }
      if (!branches.empty()) parts.push_back(union_of(branches));
    }
    return intersection_of(std::move(parts));
  }

  Type literals(std::span<const Json> values) {
    std::vector<Type> types;
    std::size_t bytes = 0;
    for (const Json& value : values) {
      bytes += types.emplace_back(literal(value)).text.size() + 3;
      if (spent_ + bytes > aliases_.bytes_per_schema) return {};
    }
    spent_ += bytes;
    return union_of(types);
  }

  Type declared_type(const Json& schema, int depth, const std::string& indent) {
    const Json* declared = schema.find("type");
    if (declared == nullptr) {
      if (schema.find("properties") != nullptr) return object_type(schema, depth, indent);
      const bool has_items = schema.find("items") || schema.find("prefixItems");
      return has_items ? array_type(schema, depth, indent) : Type{};
    }
    std::vector<Type> types;
    std::set<std::string_view> seen;
    for (const Json& given :
         declared->is_array() ? list_at(schema, "type") : std::span(declared, 1)) {
      if (!given.is_string() || !std::ranges::contains(kTypeNames, given.as_string())) return {};
      const std::string& name = given.as_string();
      if (!seen.insert(name).second) continue;
      if (name == "object") {
        types.push_back(object_type(schema, depth, indent));
      } else if (name == "array") {
        types.push_back(array_type(schema, depth, indent));
      } else {
        types.push_back({name == "integer" ? "number" : name});
      }
    }
    return union_of(types);
  }

  Type array_type(const Json& schema, int depth, const std::string& indent) {
    const Json* items = schema.find("items");
    const bool is_old_tuple = items != nullptr && items->is_array();
    const std::span<const Json> prefix = list_at(schema, is_old_tuple ? "items" : "prefixItems");
    const Json* rest = is_old_tuple ? schema.find("additionalItems") : items;
    const Type rest_type = rest != nullptr ? type_of(*rest, depth, indent) : Type{};
    if (prefix.empty()) return {rest_type.operand() + "[]"};

    const Json* least = schema.find("minItems");
    const double required = least != nullptr && least->is_number() ? least->as_number() : 0;
    std::string text;
    for (std::size_t i = 0; i < prefix.size(); ++i) {
      if (is_exhausted()) return {"unknown[]"};
      const Type item = type_of(prefix[i], depth, indent);
      text += (i > 0 ? ", " : "") +
              (static_cast<double>(i) < required ? item.text : item.operand() + "?");
    }
    const Json* most = schema.find("maxItems");
    const bool is_closed = rest_type.text == "never" || (most && *most == Json(prefix.size()));
    return {"[" + text + (is_closed ? "]" : ", ..." + rest_type.operand() + "[]]")};
  }

  Type object_type(const Json& schema, int depth, const std::string& indent) {
    const Json* properties = schema.find("properties");
    if (properties == nullptr || properties->as_object().empty()) {
      return record_type(schema, depth, indent);
    }
    std::set<std::string_view> required;
    for (const Json& name : list_at(schema, "required")) {
      if (name.is_string()) required.insert(name.as_string());
    }
    // Few schemas bother to forbid other members, so only one that invites them is shown as open.
    const Json* others = schema.find("additionalProperties");
    bool is_open = (others && *others != Json(false)) || schema.find("patternProperties");
    const std::string inner = indent + "  ";
    std::string text = "{\n";
    for (const auto& [name, member] : properties->as_object()) {
      if (is_exhausted() || name.size() > aliases_.bytes_per_schema) {
        is_open = true;
        break;
      }
      text += paid(doc_comment(member, inner) + inner + member_name(name));
      text += (required.contains(name) ? ": " : "?: ") + type_of(member, depth, inner).text + ";\n";
    }
    if (is_open) text += inner + "[key: string]: unknown;\n";
    return {text + indent + "}"};
  }

  Type record_type(const Json& schema, int depth, const std::string& indent) {
    std::vector<Type> values;
    if (const Json* patterned = schema.find("patternProperties")) {
      for (const auto& [pattern, member] : patterned->as_object()) {
        values.push_back(type_of(member, depth, indent));
      }
    }
    if (const Json* others = schema.find("additionalProperties")) {
      values.push_back(type_of(*others, depth, indent));
    }
    const Type value = values.empty() ? Type{} : union_of(values);
    const Json* names = schema.find("propertyNames");
    const std::span<const Json> keys =
        names != nullptr && names->is_object() ? list_at(*names, "enum") : std::span<const Json>();
    const Type key = std::ranges::all_of(keys, &Json::is_string) ? literals(keys) : Type{};
    if (keys.empty() || key.text == "unknown") return {"{ [key: string]: " + value.text + " }"};
    const bool needs_all = list_at(schema, "required").size() == keys.size();
    return {"{ [key in " + key.text + (needs_all ? "]: " : "]?: ") + value.text + " }"};
  }

  Type alias(const Json& schema) {
    const Json* reference = schema.find("$ref");
    if (reference == nullptr || is_exhausted()) return {};
    const Json& target = references_.resolve(schema, *reference);
    std::string& name = names_[&target];
    if (name.empty()) name = declare(target, reference->as_string());
    return {paid(name)};
  }

  std::string declare(const Json& target, std::string_view reference) {
    const std::string wanted =
        type_name(&target == &root_ ? root_name_ : reference.substr(reference.rfind('/') + 1));
    // Targets can lie within one another, so their texts can add up to far more than the schema's.
    const bool may_share = compared_bytes_ < kMaxComparedBytes;
    const std::string identity = may_share ? wanted + target.dump() : "";
    compared_bytes_ += identity.size();
    const auto known = aliases_.self_contained.find(identity);
    if (known != aliases_.self_contained.end()) return known->second;

    std::string name = aliases_.unused_name(wanted);
    if (may_share && !identity.contains("\"$ref\""))
      aliases_.self_contained.emplace(identity, name);
    pending_.push_back(&target);
    return name;
  }

  const Json& root_;
  std::string root_name_;
  Aliases& aliases_;
  References references_;
  std::map<const Json*, std::string> names_;
  std::vector<const Json*> pending_;
  std::size_t spent_ = 0;
  std::size_t compared_bytes_ = 0;
};

std::string translate(const Json* schema, const std::string& name, Aliases& aliases) {
  if (schema == nullptr) return "unknown";
  try {
    // Checked first, so that no alias is left half declared.
    const Rules checked(*schema, Dialect::Draft2020);
    return Translator(*schema, name, aliases).translate();
  } catch (const std::invalid_argument&) {
    return "unknown";
  }
}

// A call without an argument passes {}.
bool may_be_omitted(const Json* input) {
  if (input == nullptr || !input->is_object()) return true;
  const Json* type = input->find("type");
  const auto is_present = [input](std::string_view keyword) { return input->find(keyword); };
  constexpr std::string_view kDemanding[] = {"$ref", "allOf", "anyOf", "oneOf", "minProperties"};
  return type != nullptr && *type == Json("object") && list_at(*input, "required").empty() &&
         std::ranges::none_of(kDemanding, is_present);
}

std::string method_of(const Json& tool, Aliases& aliases) {
  const std::string& name = tool.at("name").as_string();
  const Json* input = tool.find("inputSchema");
  std::string method = doc_comment(tool, "  ") + "  " + member_name(name);
  method += may_be_omitted(input) ? "(input?: " : "(input: ";
  method += translate(input, name + " input", aliases) + "): Promise<";
  return method + translate(tool.find("outputSchema"), name + " output", aliases) + ">;\n";
}

std::string declaration_of(const std::string& name, const std::string& methods) {
  return "declare const " + name + ": {\n" + methods + "};\n";
}

}  // namespace

std::string describe_tools(const Json& tools) {
  Aliases aliases;
  std::string methods;
  for (const Json& tool : tools.as_array()) {
    methods += method_of(tool, aliases);
  }
  return aliases.declarations + declaration_of("tools", methods);
}

std::string describe_namespaces(const Json& tools, std::size_t bytes_per_schema) {
  Aliases aliases{.bytes_per_schema = bytes_per_schema};
  std::vector<std::string> order;
  std::map<std::string, std::string> methods;
  for (const Json& tool : tools.as_array()) {
    const std::string& name = tool.at("namespace").as_string();
    if (!methods.contains(name)) order.push_back(name);
    methods[name] += method_of(tool, aliases);
  }
  std::string text = aliases.declarations;
  for (const std::string& name : order) {
    text += declaration_of(name, methods[name]);
  }
  return text;
}

}  // namespace mantlet::schema
