#pragma once

#include <napi.h>

#include <functional>

#include "base/serial_queue.h"

namespace mantlet::node {

// Runs on the JavaScript thread, and makes the promise's value.
using Finish = std::move_only_function<Napi::Value(Napi::Env)>;

// A promise, and the job that settles it from whichever thread runs it, once.
struct Promised {
  Napi::Value promise;
  base::Job job;
};

// `work` may block and throw. The process stays alive until it has run.
Promised promise_of(Napi::Env env, std::move_only_function<Finish()> work);

}  // namespace mantlet::node
