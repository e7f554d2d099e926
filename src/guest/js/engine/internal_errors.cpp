// The build weakens the engine's JS_ThrowInternalError, so that this one takes its place.

#include "guest/js/engine/internal_errors.h"

#include <array>
#include <cstdarg>
#include <cstdio>
#include <string_view>

#include "guest/js/engine/handle.h"
#include "guest/js/engine/heap.h"

namespace mantlet::guest {
namespace {

JSValue internal_error_class;

}  // namespace

void prepare_internal_errors() {
  internal_error_class = Value::global().get("InternalError").release();
}

}  // namespace mantlet::guest

// NOLINTNEXTLINE(readability-identifier-naming): the engine chose the name.
JSValue JS_ThrowInternalError(JSContext* context, const char* format, ...) {
  mantlet::guest::heap::lend_headroom();
  if (std::string_view(format) == "stack overflow") {
    return JS_ThrowRangeError(context, "Maximum call stack size exceeded");
  }

  std::array<char, 256> text{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);

  JSValue message = JS_NewString(context, text.data());
  if (JS_IsException(message)) return JS_Throw(context, JS_NULL);
  const JSValue error =
      JS_CallConstructor(context, mantlet::guest::internal_error_class, 1, &message);
  JS_FreeValue(context, message);
  return JS_Throw(context, JS_IsException(error) ? JS_NULL : error);
}
