#pragma once

#include "guest/js/engine/handle.h"

namespace mantlet::guest {

// A frozen prototype makes `counts["constructor"] = 1` fail on every object that inherits from it.
// This turns each writable property of `object` into an accessor, which gives the same value and
// whose setter defines the property on the object assigned to. Freezing then keeps that working.
void make_properties_overridable(const Value& object);

}  // namespace mantlet::guest
