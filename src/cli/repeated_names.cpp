#include "cli/repeated_names.h"

#include <format>
#include <stdexcept>

namespace mantlet::cli {

Json::Array repeated_names(const Invocation& invocation, const std::string& option) {
  Json::Array names;
  for (const std::string& name : invocation.values(option)) {
    if (name.contains(',')) {
      throw std::invalid_argument(std::format(
          "{0} takes one name, with no comma. Repeat the option: {0} A {0} B.", option));
    }
    names.emplace_back(name);
  }
  return names;
}

}  // namespace mantlet::cli
