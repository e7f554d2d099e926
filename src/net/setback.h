#pragma once

#include "net/client.h"

namespace mantlet::net {

// A failure whose message is only a reason. The client makes a sentence of it, with the origin.
struct Setback : Failure {
  using Failure::Failure;
};

}  // namespace mantlet::net
