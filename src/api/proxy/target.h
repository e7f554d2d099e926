// The server behind the proxy, and its tools, as actions describe them.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "gate/gate.h"

namespace mantlet::api::proxy {

class Target {
 public:
  // `inventory` is one, or one of its servers. Throws document::Invalid.
  Target(std::shared_ptr<const gate::Gate> gate, std::string id, std::string endpoint,
         const std::optional<document::Node>& inventory);

  // Whether the policy compares tools with a lockfile, so that their present definitions matter.
  bool checks_definitions() const;

  // Whether the policy stops calls, and does not only monitor them.
  bool is_enforced() const;

  // The `tool` of an action. `definition` is as the server lists it now, or null if that is not
  // known. Throws document::Invalid if it is malformed.
  Json tool(std::string_view name, const Json& definition) const;

  // `context` with all else that an action has, but for arguments.
  Json action(Json context, std::string_view method, Json tool) const;

 private:
  std::shared_ptr<const gate::Gate> gate_;
  std::string id_;
  std::string endpoint_;
  std::optional<lockfile::Lockfile> inventory_;
};

}  // namespace mantlet::api::proxy
