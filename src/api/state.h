// The state folder: the default store, and the key that is made on first use.

#pragma once

#include <memory>
#include <string>

#include "api/config.h"
#include "store/store.h"

namespace mantlet::api {

std::shared_ptr<store::Store> open_store(const Config& config);

std::string secret_key(const Config& config);

}  // namespace mantlet::api
