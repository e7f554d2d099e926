// Deletes the objects that no record needs. A pass notes, in the bucket, those from before the
// horizon (collection.h) that nothing refers to. One that finds them so again, a grace period
// later, deletes them. So whoever is still reading a replaced snapshot has that long.

#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/clock.h"
#include "objects/vault.h"
#include "store/store.h"

namespace mantlet::sandbox {

// Counts of objects.
struct Collected {
  std::int64_t deleted = 0;
  // Unreferenced, and left for a later pass.
  std::int64_t waiting = 0;
  std::int64_t referenced = 0;
  // Of those that are referenced.
  std::int64_t under_previous_keys = 0;
  // Why it has deleted less than it might.
  std::vector<std::string> problems;
};

enum class Collecting {
  Now,
  // Unless a collector, of any process, has been at work within the grace period.
  IfDue,
};

// One pass, which is safe beside saves and other passes. Throws Error or store::Unavailable, and
// also when `stop` fires.
Collected collect(const std::shared_ptr<objects::Vault>& vault,
                  const std::shared_ptr<store::Store>& store, base::Milliseconds grace,
                  Collecting when, const std::stop_token& stop);

}  // namespace mantlet::sandbox
