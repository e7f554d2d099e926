#pragma once

#include <napi.h>

#include <functional>

#include "base/serial_queue.h"
#include "mantlet/json.h"

namespace mantlet::node {

// Runs on the JavaScript thread, and makes the promise's value.
using Finish = std::move_only_function<Napi::Value(Napi::Env)>;

// May block and throw. The process stays alive until it has run.
using Work = std::move_only_function<Finish()>;

// Each returns a promise of the work's result, or throws if no thread can be started.
Napi::Value on_queue(Napi::Env env, base::SerialQueue& queue, Work work);
// Work can take minutes, so it must not hold one of the few threads that Node's I/O shares.
Napi::Value on_own_thread(Napi::Env env, Work work);

// Gives the JSON as text.
Finish finish_with(const Json& json);

}  // namespace mantlet::node
