// Names that a service reads differently from a policy, or from the tool's author.

#pragma once

#include <set>
#include <string>
#include <string_view>

#include "mantlet/json.h"

namespace mantlet::tools::http {

// Refuses a key, at any depth, that a service may take for another. Throws Error.
void check_letter_case(const Json& schema, const Json& arguments);

// Many servers merge the query with the body, so a caller may use these names in neither.
class ReservedNames {
 public:
  // A parameter that the tool sets.
  void add(std::string_view name);
  // Throws Error.
  void check(const std::string& name) const;

 private:
  std::set<std::string> stems_;
};

}  // namespace mantlet::tools::http
