#include "guest/js/interpreter/interrupts.h"

#include <csignal>

#include "guest/js/engine/handle.h"

namespace mantlet::guest {
namespace {

volatile std::sig_atomic_t was_signalled = 0;
bool is_listening = false;
std::optional<std::string> interrupted_at;

bool must_stop() noexcept {
  if (!is_listening || was_signalled == 0) return false;
  if (interrupted_at) return true;
  interrupted_at.emplace();
  try {
    interrupted_at = Value::global().get("Error").call().get("stack").to_string();
  } catch (const std::exception&) {
    JS_FreeValue(context, JS_GetException(context));
  }
  JS_SetMaxStackSize(JS_GetRuntime(context), 1);
  return true;
}

void discard_jobs() {
  JSContext* ignored = nullptr;
  while (JS_ExecutePendingJob(JS_GetRuntime(context), &ignored) != 0) {
  }
  JS_FreeValue(context, JS_GetException(context));
}

}  // namespace

void install_interrupts() {
  std::signal(SIGINT, [](int) { was_signalled = 1; });
  JSRuntime* runtime = JS_GetRuntime(context);
  JS_SetMaxStackSize(runtime, kScriptStackBytes);
  JS_SetInterruptHandler(runtime, [](JSRuntime*, void*) { return must_stop() ? 1 : 0; }, nullptr);
}

std::optional<std::string> run_interruptibly(const std::function<void()>& body) {
  was_signalled = 0;
  is_listening = true;
  try {
    body();
  } catch (const JsException&) {
    if (!interrupted_at) throw;
  }
  // After an error too, since what is left of this cell must not run during the next.
  JS_SetMaxStackSize(JS_GetRuntime(context), 1);
  discard_jobs();
  JS_SetMaxStackSize(JS_GetRuntime(context), kScriptStackBytes);
  is_listening = false;
  return std::exchange(interrupted_at, std::nullopt);
}

void heed_interrupt() {
  if (!must_stop()) return;
  JS_Throw(context, JS_NULL);
  JS_SetUncatchableException(context, 1);
  throw JsException();
}

}  // namespace mantlet::guest
