#pragma once

#include <string>

#include "mantlet/error.h"

namespace mantlet::objects {

inline constexpr const char* kUnavailable = "snapshots.unavailable";

// The service did not do what was asked, which says nothing about any object. Clients see the
// message, so `cause` has no address, credential or text of the service's own.
struct Unavailable : Error {
  explicit Unavailable(const std::string& cause)
      : Error("The object storage for snapshots is unavailable: " + cause + ".", kUnavailable) {}
};

// It has answered 403, which may be for this one object, such as one that is archived or locked.
struct Forbidden : Unavailable {
  using Unavailable::Unavailable;
};

}  // namespace mantlet::objects
