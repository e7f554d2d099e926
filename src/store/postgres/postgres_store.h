#pragma once

#include "store/store.h"

namespace mantlet::store::postgres {

std::shared_ptr<Store> open_store(const std::string& url);

}  // namespace mantlet::store::postgres
