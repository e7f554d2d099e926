// What the driver needs of the engine and the kernel. driver/native.d.ts describes each function.

#pragma once

#include "guest/js/engine/handle.h"

namespace mantlet::guest {

void define_evaluation(const Value& natives);
void define_files(const Value& natives);
void define_reflection(const Value& natives);

inline Value array_of(std::initializer_list<Value> items = {}) {
  Value array(JS_NewArray(context));
  std::uint32_t index = 0;
  for (Value item : items) {
    checked(JS_SetPropertyUint32(context, array.raw(), index++, item.release()));
  }
  return array;
}

inline void append(const Value& array, Value item) {
  const std::uint32_t length = array.get("length").to_uint32();
  checked(JS_SetPropertyUint32(context, array.raw(), length, item.release()));
}

}  // namespace mantlet::guest
