#pragma once

#include <stop_token>
#include <string>

namespace mantlet::server {

// Until `stop` fires, warns of each change that leaves the file unlike the policy in force.
void watch_policy(const std::stop_token& stop, const std::string& path,
                  const std::string& loaded_hash);

}  // namespace mantlet::server
