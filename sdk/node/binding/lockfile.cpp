#include "lockfile/lockfile.h"

#include "base/clock.h"
#include "define.h"
#include "lockfile/diff.h"
#include "lockfile/inventory.h"
#include "schema/typescript.h"

namespace mantlet::node {
namespace {

using document::Node;

Napi::Value to_string(Arguments arguments, const std::string& text) {
  return Napi::String::New(arguments.Env(), text);
}

std::string timestamp_or_now(const Napi::Value& given) {
  return given.IsUndefined() ? base::to_timestamp(base::wall_time_ms()) : to_text(given);
}

Napi::Value describe_server(Arguments arguments) {
  const Node server = Node::of(to_data(arguments[0]), "server");
  return to_string(arguments, lockfile::describe_server(server).dump());
}

Napi::Value make_inventory(Arguments arguments) {
  const Node servers = Node::of(to_data(arguments[0]), "servers");
  const Json inventory = lockfile::make_inventory(servers, timestamp_or_now(arguments[1]));
  return to_string(arguments, inventory.dump());
}

Napi::Value to_lockfile(Arguments arguments) {
  const Node inventory = Node::of(to_data(arguments[0]), "inventory");
  const Json locked = lockfile::to_lockfile(inventory, timestamp_or_now(arguments[1]));
  return to_string(arguments, locked.dump());
}

Napi::Value diff_inventory(Arguments arguments) {
  const Node locked = Node::of(to_data(arguments[0]), "lockfile");
  const Node inventory = Node::of(to_data(arguments[1]), "inventory");
  return to_string(arguments, lockfile::diff(locked, inventory).dump());
}

Napi::Value read_lockfile(Arguments arguments) {
  const lockfile::Lockfile locked(Node::read_file(to_text(arguments[0])));
  return to_string(arguments, locked.json().dump());
}

Napi::Value lockfile_text(Arguments arguments) {
  const lockfile::Lockfile locked(Node::of(to_data(arguments[0]), "lockfile"));
  return to_string(arguments, locked.json().dump(2) + "\n");
}

Napi::Value describe_tools(Arguments arguments) {
  return to_string(arguments, schema::describe_tools(to_data(arguments[0])));
}

}  // namespace

void define_lockfile(Napi::Object& exports) {
  define<describe_server>(exports, "describeServer");
  define<make_inventory>(exports, "makeInventory");
  define<to_lockfile>(exports, "toLockfile");
  define<diff_inventory>(exports, "diffInventory");
  define<read_lockfile>(exports, "readLockfile");
  define<lockfile_text>(exports, "lockfileText");
  define<describe_tools>(exports, "describeTools");
}

}  // namespace mantlet::node
