// What can be told of conditions without an action. It errs on the side of saying nothing.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/action_shape.h"
#include "policy/clause.h"

namespace mantlet::policy {

// All that a rule asks of one path, in `when` and `constraints` together.
struct Demands {
  // Why no value of this kind meets them all.
  std::optional<std::string> contradiction(Kind kind) const;

  // Whether every value that meets them meets `other` too.
  bool imply(const Check& other) const;

  // A value with which the index finds every check that they imply.
  Json example() const;

  // The first to name the path.
  const Clause* clause = nullptr;
  std::vector<const Check*> checks;
};

std::map<std::string_view, Demands> demands_by_path(const std::vector<Clause>& clauses);

}  // namespace mantlet::policy
