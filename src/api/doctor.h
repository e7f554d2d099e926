#pragma once

#include <string>
#include <vector>

namespace mantlet::api {

struct Finding {
  enum class Status {
    Ok,
    // Runs work, but the operator should know.
    Warning,
    Failure,
  };

  std::string name;
  Status status;
  std::string detail;
  // Empty when all is well.
  std::string remedy;
};

// Finds out what this host can enforce, by trying it.
std::vector<Finding> examine_host();

}  // namespace mantlet::api
