// What a caller learns of a service's reply. A service may echo a credential, so each is taken out
// here, whatever the gate's output filter is set to.

#pragma once

#include <string>
#include <vector>

#include "mantlet/error.h"
#include "net/client.h"
#include "net/url.h"
#include "output/filter.h"

namespace mantlet::tools::http {

class Replies {
 public:
  // Of `constants`, those whose names mark them as credentials are secrets too.
  Replies(std::vector<std::string> secrets, const net::Parameters& constants);

  Json to_result(const net::Reply& reply) const;
  Error to_error(const net::Reply& reply) const;
  Error to_error(const net::Failure& failure) const;

 private:
  std::string redacted(output::Content::Form form, std::string text) const;

  output::Filter filter_;
};

}  // namespace mantlet::tools::http
