#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include "objects/vault.h"
#include "store/store.h"

namespace mantlet::sandbox {

// The objects that the records of a store refer to.
struct References {
  // It calls `on_progress` often, which may throw. Throws Error or store::Unavailable.
  static References find(const std::shared_ptr<objects::Vault>& vault,
                         const std::shared_ptr<store::Store>& store,
                         const std::function<void()>& on_progress);

  std::unordered_set<std::string> objects;
  // Any object that was born by this time may belong to one that cannot be read.
  std::int64_t unknown_through = 0;
  // A sentence for each of those.
  std::vector<std::string> problems;
};

}  // namespace mantlet::sandbox
