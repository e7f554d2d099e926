#include "guest/js/engine/overridable.h"

#include <deque>

namespace mantlet::guest {
namespace {

struct Property {
  JSAtom key;
  JSValue value;
};

JSClassID accessor_class = JS_INVALID_CLASS_ID;

// Both the getter and the setter. A callable class, unlike a function, adds no frame: reading is
// cheap, and a refused assignment throws only if the program's own code is strict.
JSValue access(JSContext* caller, JSValueConst accessor, JSValueConst receiver, int count,
               JSValueConst* arguments, int /*flags*/) {
  const auto* property = static_cast<const Property*>(JS_GetOpaque(accessor, accessor_class));
  if (count == 0) return JS_DupValue(caller, property->value);
  if (!JS_IsObject(receiver)) return JS_UNDEFINED;
  const int status =
      JS_DefinePropertyValue(caller, receiver, property->key, JS_DupValue(caller, arguments[0]),
                             JS_PROP_C_W_E | JS_PROP_THROW_STRICT);
  return status < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

Value new_accessor(JSAtom key, Value value) {
  // They last as long as the process.
  static std::deque<Property> properties;
  if (accessor_class == JS_INVALID_CLASS_ID) {
    const JSClassDef definition{.class_name = "Function", .call = access};
    checked(JS_NewClass(JS_GetRuntime(context), JS_NewClassID(&accessor_class), &definition));
    const Value function_prototype = Value::global().get("Function").get("prototype");
    JS_SetClassProto(context, accessor_class, Value(function_prototype).release());
  }
  Value accessor(JS_NewObjectClass(context, static_cast<int>(accessor_class)));
  JS_SetOpaque(accessor.raw(), &properties.emplace_back(JS_DupAtom(context, key), value.release()));
  return accessor;
}

}  // namespace

void make_properties_overridable(const Value& object) {
  constexpr int kAssignable = JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE;
  const OwnKeys keys(object, OwnKeys::All);
  for (const JSPropertyEnum& key : keys.all()) {
    JSPropertyDescriptor property;
    checked(JS_GetOwnProperty(context, &property, object.raw(), key.atom));
    Value value(property.value);
    JS_FreeValue(context, property.getter);
    JS_FreeValue(context, property.setter);
    if ((property.flags & kAssignable) != kAssignable) continue;

    const Value accessor = new_accessor(key.atom, std::move(value));
    checked(JS_DefineProperty(context, object.raw(), key.atom, JS_UNDEFINED, accessor.raw(),
                              accessor.raw(), JS_PROP_HAS_GET | JS_PROP_HAS_SET | JS_PROP_THROW));
  }
}

}  // namespace mantlet::guest
