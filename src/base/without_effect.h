#pragma once

#include "mantlet/error.h"

namespace mantlet::base {

// A failure after which the request may be made again, whatever its code.
struct WithoutEffect : Error {
  explicit WithoutEffect(const Error& error) : Error(error) {}
};

// For work that comes before any effect of its request, and leaves nothing behind if it throws
// Error.
template <typename Work>
auto undone_if_it_fails(const Work& work) try {
  return work();
} catch (const Error& error) {
  throw WithoutEffect(error);
}

}  // namespace mantlet::base
