// The JavaScript world that the zygote builds once, and that each run gets a fresh copy of.

#pragma once

#include "guest/js/bundles.h"
#include "guest/js/engine/handle.h"

namespace mantlet::guest {

// What prelude/main.ts exports, where each is described.
struct Prelude {
  Value declare_namespace;
  Value report_lines;
  Value settle_call;
  Value host_error;
  Value first_unobserved_call;
  Value fire_timer;
  Value describe_thrown;
  Value syntax_error;
  Value flatten;
  Value flatten_own_proto;
  Value refusal_of;
  Value revive;
};

// Creates the context, installs the library and the prelude, and hardens the built-ins.
void build_realm();

const Prelude& prelude();

// The object that every bundle knows as `native`.
const Value& natives();

// Returns its exports.
Value evaluate_bundle(const Bundle& bundle);

// Evaluates one of the library's units, the first time that it is asked for.
Value load_unit(std::string_view name);

}  // namespace mantlet::guest
