#include <vector>

#include "value/convert.h"

namespace mantlet::value {
namespace {

Ref write(Writer& writer, const Json& json, int depth);

Ref write_array(Writer& writer, const Json::Array& array, int depth) {
  const Ref slot = writer.reserve();
  std::vector<Writer::Item> items;
  for (const Json& item : array) {
    check_depth(depth);
    items.push_back({static_cast<std::uint32_t>(items.size()), write(writer, item, depth + 1)});
  }
  writer.fill_array(slot, static_cast<std::uint32_t>(items.size()), items);
  return slot;
}

Ref write_own_proto_object(Writer& writer, const Json::Object& object, int depth) {
  Json::Array entries;
  for (const auto& [key, member] : object) {
    entries.emplace_back(Json::Array{key, member});
  }
  const Ref slot = writer.reserve();
  const Ref contents = write_array(writer, {false, std::move(entries)}, depth + 1);
  writer.fill_tagged(slot, "RunOwnProtoObject", {&contents, 1});
  return slot;
}

Ref write(Writer& writer, const Json& json, int depth) {
  if (json.is_null()) return writer.null();
  if (json.is_bool()) return writer.boolean(json.as_bool());
  if (json.is_number()) return writer.number(json.as_number());
  if (json.is_string()) return writer.string(json.as_string());
  if (json.is_array()) return write_array(writer, json.as_array(), depth);
  if (json.find("__proto__")) return write_own_proto_object(writer, json.as_object(), depth);

  const Ref slot = writer.reserve();
  std::vector<Writer::Member> members;
  for (const auto& [key, member] : json.as_object()) {
    check_depth(depth);
    members.push_back({key, write(writer, member, depth + 1)});
  }
  writer.fill_object(slot, members);
  return slot;
}

}  // namespace

Ref write_json(Writer& writer, const Json& json) {
  return write(writer, json, 0);
}

std::string encode(const Json& json) {
  Writer writer;
  const Ref root = write_json(writer, json);
  return writer.finish(root);
}

}  // namespace mantlet::value
