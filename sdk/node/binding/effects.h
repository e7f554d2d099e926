// From the core's types to those of native.ts.

#pragma once

#include <napi.h>

#include "run/effects.h"

namespace mantlet::node {

// An Effect, which is a tuple: objects with named members cost several times as much to build.
Napi::Value to_javascript(Napi::Env env, const run::Effect& effect);

// A CoreError.
Napi::Value to_javascript(Napi::Env env, const Error& error);

}  // namespace mantlet::node
