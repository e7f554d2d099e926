// `hostIn`. A value names a host only if every reasonable parser would find the same one in it.

#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

#include "policy/truth.h"

namespace mantlet::policy {

class HostSet {
 public:
  // A host, or `*.` and a domain. Throws std::invalid_argument.
  void add(std::string_view entry);

  // `address` is a URL, a host with or without a port, or an e-mail address.
  Truth contains(std::string_view address) const;

 private:
  // A wildcard is kept from its dot on, which no host starts with.
  std::unordered_set<std::string> entries_;
};

}  // namespace mantlet::policy
