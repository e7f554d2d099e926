// What the gate knows about tools beyond what a call says: the `tools:` of mantlet.yaml.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "document/document.h"
#include "gate/proposal.h"

namespace mantlet::gate {

struct ToolFacts {
  std::vector<std::string> capabilities;
  // Its `cost` and `monetaryValue` are each a number, or the path of one in the action.
  Json::Object usage;
  std::optional<schema::Schema> input_schema;
  // What the tool would use for an absent argument. The policy and the approver must see that.
  Json::Object defaults;
  // Whether it is safe to call twice.
  bool is_idempotent = false;
};

class Catalog {
 public:
  Catalog() = default;
  // Throws document::Invalid.
  explicit Catalog(const document::Node& tools);

  // The entry for `group.name`. If there is none, it is made from that for the bare name.
  ToolFacts& entry(const std::string& group, const std::string& name);

  // Completes a proposal whose action is an object.
  void describe(Proposal& proposal) const;

  bool is_idempotent(const Json& action) const;

 private:
  const ToolFacts* find(const Json& action) const;

  std::map<std::string, ToolFacts, std::less<>> tools_;
};

}  // namespace mantlet::gate
