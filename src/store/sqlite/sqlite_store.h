#pragma once

#include "store/store.h"

namespace mantlet::store {

// `location` is a path, or kInMemory.
std::shared_ptr<Store> open_sqlite(const std::string& location);

}  // namespace mantlet::store
