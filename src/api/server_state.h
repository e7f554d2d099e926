// What a server keeps beside the store. These throw store::Unavailable or std::system_error.

#pragma once

#include <functional>
#include <optional>
#include <string>

#include "api/config.h"
#include "base/descriptor.h"
#include "gate/journal.h"

namespace mantlet::api {

// While it lives, other servers of the same store know that they are not alone.
class ServerPresence {
 public:
  // Calls `if_alone` if there is no other, and none can start meanwhile.
  ServerPresence(const Config& config, const std::function<void()>& if_alone);

 private:
  base::Descriptor lock_;
};

// Unless the store has an administrator, makes one. Returns the path of the file with its token.
std::optional<std::string> provide_admin_token(const Config& config, const gate::Journal& journal);

}  // namespace mantlet::api
