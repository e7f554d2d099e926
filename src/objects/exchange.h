// A request to S3 or STS, with its retries. All of ours can be repeated without harm.

#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "net/client.h"

namespace mantlet::objects {

// `prepare` makes the request for each attempt. Gives the last reply, of any status. If none came,
// it throws Unavailable, in which `party` stands for the address.
net::Reply exchange(net::Client& client, std::string_view party,
                    const std::function<net::Request()>& prepare, const std::stop_token& stop);

// A code or region from a reply, if it looks like one, and otherwise the empty text.
std::string safe_word(std::string_view text);

// Such as "403 AccessDenied".
std::string describe(const net::Reply& reply, std::string_view code);

}  // namespace mantlet::objects
