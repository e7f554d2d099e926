#include "guest/js/engine/handle.h"

#include <array>
#include <new>

namespace mantlet::guest {

JSContext* context = nullptr;

int checked(int status) {
  if (status < 0) throw JsException();
  return status;
}

Value Value::string(std::string_view text) {
  return Value(JS_NewStringLen(context, text.data(), text.size()));
}

double Value::to_number() const {
  double number = 0;
  checked(JS_ToFloat64(context, &number, value_));
  return number;
}

std::uint32_t Value::to_uint32() const {
  std::uint32_t number = 0;
  checked(JS_ToUint32(context, &number, value_));
  return number;
}

std::string Value::to_string() const {
  return std::string(Text(*this).view());
}

void Value::set(const char* key, Value member) const {
  checked(JS_SetPropertyStr(context, value_, key, member.release()));
}

Value Value::call(std::initializer_list<Value> arguments) const {
  std::array<JSValueConst, 4> borrowed;
  std::size_t count = 0;
  for (const Value& argument : arguments) {
    borrowed.at(count++) = argument.raw();
  }
  return Value(JS_Call(context, value_, JS_UNDEFINED, static_cast<int>(count), borrowed.data()));
}

void Value::raise() const {
  JS_Throw(context, JS_DupValue(context, value_));
  throw JsException();
}

Text::Text(const Value& value) : data_(JS_ToCStringLen(context, &size_, value.raw())) {
  if (data_ == nullptr) throw JsException();
}

OwnKeys::OwnKeys(const Value& object, Which which) {
  checked(JS_GetOwnPropertyNames(context, &keys_, &count_, object.raw(), which));
}

JSValue throw_current_in_javascript() {
  try {
    throw;
  } catch (const JsException&) {
    return JS_EXCEPTION;
  } catch (const std::bad_alloc&) {
    return JS_ThrowOutOfMemory(context);
  } catch (const std::exception& problem) {
    return JS_ThrowTypeError(context, "%s", problem.what());
  }
}

}  // namespace mantlet::guest
