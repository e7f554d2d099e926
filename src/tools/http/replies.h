// What a caller learns of a service's reply.

#pragma once

#include <string>
#include <vector>

#include "mantlet/error.h"
#include "net/client.h"
#include "net/url.h"
#include "tools/http/echo_filter.h"

namespace mantlet::tools::http {

class Replies {
 public:
  // Takes what EchoFilter does.
  Replies(std::vector<std::string> secrets, const net::Parameters& constants);

  Json to_result(const net::Reply& reply) const;
  Error to_error(const net::Reply& reply) const;
  Error to_error(const net::Failure& failure) const;

 private:
  EchoFilter filter_;
};

}  // namespace mantlet::tools::http
