#include "guest/js/realm.h"

#include <algorithm>
#include <new>
#include <stdexcept>
#include <vector>

#include "guest/js/engine/heap.h"
#include "guest/js/engine/internal_errors.h"
#include "guest/js/natives.h"

namespace mantlet::guest {
namespace {

struct Realm {
  Value natives;
  Prelude prelude;
  // The exports of each bundle, once it has been evaluated.
  std::vector<Value> units;
};

// Never freed: a worker ends by exiting.
Realm* realm = nullptr;

}  // namespace

void build_realm() {
  JSRuntime* runtime = JS_NewRuntime2(&heap::kAllocator, nullptr);
  if (runtime != nullptr) context = JS_NewContext(runtime);
  if (context == nullptr) throw std::bad_alloc();
  prepare_internal_errors();
  realm = new Realm{.natives = make_natives(), .units = std::vector<Value>(bundles().size())};

  try {
    const Value exports = load_unit("prelude");
    realm->prelude = {
        .declare_namespace = exports.get("declareNamespace"),
        .report_lines = exports.get("reportLines"),
        .settle_call = exports.get("settleCall"),
        .host_error = exports.get("hostError"),
        .first_unobserved_call = exports.get("firstUnobservedCall"),
        .fire_timer = exports.get("fireTimer"),
        .describe_thrown = exports.get("describeThrown"),
        .syntax_error = exports.get("syntaxError"),
        .flatten = exports.get("flatten"),
        .flatten_own_proto = exports.get("flattenOwnProto"),
        .refusal_of = exports.get("refusalOf"),
        .revive = exports.get("reviveSlot"),
    };
  } catch (const JsException&) {
    throw std::runtime_error("evaluating the prelude: " + Value::caught().to_string());
  }
}

const Prelude& prelude() {
  return realm->prelude;
}

const Value& natives() {
  return realm->natives;
}

Value evaluate_bundle(const Bundle& bundle) {
  const auto bytecode = bundle.bytecode;
  Value script(JS_ReadObject(context, bytecode.data(), bytecode.size(), JS_READ_OBJ_BYTECODE));
  return Value(JS_EvalFunction(context, script.release())).call({realm->natives});
}

Value load_unit(std::string_view name) {
  const auto bundle = std::ranges::find(bundles(), name, &Bundle::name);
  Value& exports = realm->units.at(static_cast<std::size_t>(bundle - bundles().begin()));
  if (exports.is_undefined()) exports = evaluate_bundle(*bundle);
  return exports;
}

}  // namespace mantlet::guest
