// Messages to and from the host: JSON, after its length. src/sandbox/channel.h is the other end.

#pragma once

#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "mantlet/json.h"

namespace mantlet::guest {

struct Order {
  Json message;
  std::vector<base::Descriptor> descriptors;
};

// Once the host has gone, each function ends the process.
class Host {
 public:
  explicit Host(base::Descriptor socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }

  Order receive() const;
  // It allocates nothing, so it works when memory has run out.
  void send(std::string_view json) const;
  [[noreturn]] void report_failure(std::string_view reason) const;

 private:
  base::Descriptor socket_;
};

}  // namespace mantlet::guest
