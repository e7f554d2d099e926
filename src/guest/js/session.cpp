#include "guest/js/session.h"

#include <algorithm>
#include <stdexcept>

#include "base/text.h"
#include "guest/js/decode.h"
#include "guest/js/encode.h"
#include "guest/js/engine/determinism.h"
#include "guest/js/engine/heap.h"
#include "guest/js/modules.h"
#include "guest/js/realm.h"

namespace mantlet::guest {
namespace {

using Reason = wire::GaveUp::Reason;

// A native frame of the engine is about twice the size of the same frame in WebAssembly, for which
// callers have chosen their limits.
constexpr std::size_t kStackScale = 2;
// For what runs beneath the program's deepest frame, the TypeScript stripper above all.
constexpr std::size_t kStackHeadroom = 6 * 1024 * 1024;
constexpr std::size_t kStackForReporting = 256 * 1024;

Session* current_session = nullptr;

Value host_error(const wire::Reply& reply) {
  const wire::Rejection& why = reply.rejection;
  return prelude().host_error.call({Value::number(reply.index), Value::string(why.name),
                                    Value::string(why.message), Value::string(why.code)});
}

void run_microtasks() {
  JSContext* ignored = nullptr;
  while (checked(JS_ExecutePendingJob(JS_GetRuntime(context), &ignored)) > 0) {
  }
}

// Call this inside a `catch`.
Value current_exception_as_value() {
  throw_current_in_javascript();
  return Value::caught();
}

std::string bounded_text(const Value& value, std::size_t max_bytes) {
  return base::to_bounded_utf8(Text(value).view(), max_bytes);
}

}  // namespace

Session::Session(Channel& channel, const wire::Start& start) : channel_(channel), start_(start) {
  current_session = this;
}

Session& Session::current() {
  return *current_session;
}

std::size_t Session::native_stack_bytes(std::uint32_t stack_limit) {
  return stack_limit * kStackScale + kStackHeadroom;
}

void Session::run() {
  apply_settings();
  try {
    channel_.send(drive());
  } catch (const std::exception&) {
    channel_.send(describe(current_exception_as_value()));
  }
  channel_.flush();
}

void Session::apply_settings() {
  JSRuntime* runtime = JS_GetRuntime(context);
  clock_ms = start_.now_ms;
  seed_random(start_.seed_high, start_.seed_low);
  heap::limit_to(runtime, start_.memory_bytes);
  JS_UpdateStackTop(runtime);
  JS_SetMaxStackSize(runtime, start_.stack_bytes * kStackScale);
  if (start_.has_module_loader) enable_imports(compiler_);

  // A call must start even though the program goes on computing.
  constexpr auto flush = [](JSRuntime*, void* channel) {
    static_cast<Channel*>(channel)->flush();
    return 0;
  };
  JS_SetInterruptHandler(runtime, flush, &channel_);
}

// Returns the promise of the program's result.
Value Session::launch() {
  if (!start_.input.empty()) Value::global().set("input", decode(start_.input));
  if (start_.reports_lines) prelude().report_lines.call();
  for (const std::string& name : start_.async_namespaces) {
    prelude().declare_namespace.call({Value::string(name), Value::boolean(false)});
  }
  for (const std::string& name : start_.sync_namespaces) {
    prelude().declare_namespace.call({Value::string(name), Value::boolean(true)});
  }
  if (start_.is_module) {
    Value module = compiler_.compile_module(program_name(), start_.source);
    return Value(JS_EvalFunction(context, module.release()));
  }
  Value script = compiler_.compile_function_body(program_name(), start_.source);
  return Value(JS_EvalFunction(context, script.release())).call();
}

wire::FromGuest Session::drive() {
  const Value promise = launch();
  run_microtasks();
  while (JS_PromiseState(context, promise.raw()) == JS_PROMISE_PENDING) {
    const wire::ToGuest event = channel_.await_event();
    abandoned_call_.reset();
    const auto* reply = std::get_if<wire::Reply>(&event);
    const bool expected = reply != nullptr ? take(*reply) : take(std::get<wire::TimerFired>(event));
    if (!expected) return wire::GaveUp{.reason = Reason::ReplayDiverged};
    run_microtasks();
  }
  const Value result(JS_PromiseResult(context, promise.raw()));
  if (JS_PromiseState(context, promise.raw()) == JS_PROMISE_REJECTED) return describe(result);
  return conclude(result);
}

bool Session::take(const wire::Reply& reply) {
  if (reply.index > calls_) return false;
  clock_ms = reply.now_ms;
  bool fulfilled = !reply.value.empty();
  Value outcome;
  try {
    outcome = fulfilled ? decode(reply.value) : host_error(reply);
  } catch (const std::exception&) {
    fulfilled = false;
    outcome = current_exception_as_value();
  }
  prelude().settle_call.call({Value::number(reply.index), Value::boolean(fulfilled), outcome});
  return true;
}

bool Session::take(const wire::TimerFired& fired) {
  if (fired.id > timers_) return false;
  // It may have been cleared while the event was on its way.
  if (const auto timer = timers_due_ms_.extract(fired.id)) {
    clock_ms = std::max(timer.mapped(), fired.now_ms);
    prelude().fire_timer.call({Value::number(fired.id)});
  }
  return true;
}

wire::FromGuest Session::conclude(const Value& result) {
  if (const Value call = prelude().first_unobserved_call.call(); !call.is_undefined()) {
    return wire::GaveUp{.reason = Reason::CallNeverAwaited,
                        .text = bounded_text(call.at(1), wire::kMaxPathBytes),
                        .number = call.at(0).to_uint32()};
  }
  // A call that lost a race is harmless. But a program that starts one and ends at once, with no
  // result, is a `main()` without its `await`, and to call that completed would hide undone work.
  if (abandoned_call_ && result.is_undefined()) return *abandoned_call_;

  std::string encoded;
  try {
    encoded = encode(result);
  } catch (const std::exception&) {
    return wire::GaveUp{.reason = Reason::ResultUnserializable,
                        .text = describe(current_exception_as_value()).message};
  }
  if (encoded.size() <= start_.result_bytes) return wire::Returned{std::move(encoded)};
  return wire::GaveUp{.reason = Reason::ResultTooLarge, .number = encoded.size()};
}

wire::Threw Session::describe(const Value& thrown) const {
  heap::lend_headroom();
  JS_SetMaxStackSize(JS_GetRuntime(context), start_.stack_bytes * kStackScale + kStackForReporting);
  try {
    const Value facts = prelude().describe_thrown.call({thrown});
    const std::string frames = compiler_.program_frames(Text(facts.get("stack")).view());
    const std::string details = facts.get("details").to_string();
    return {.name = bounded_text(facts.get("name"), wire::kMaxNameBytes),
            .message = bounded_text(facts.get("message"), wire::kMaxMessageBytes),
            .frames = base::to_bounded_utf8(frames, wire::kMaxMessageBytes),
            .details = details.size() <= wire::kMaxMessageBytes ? details : "",
            .origin = facts.get("origin").to_uint32()};
  } catch (const JsException&) {
    return {.name = "InternalError", .message = "out of memory"};
  }
}

std::uint32_t Session::limit_passed_by(std::string_view arguments) const {
  return arguments.size() > start_.arguments_bytes ? start_.arguments_bytes : 0;
}

std::uint32_t Session::current_line() {
  return has_namesake_ ? 0 : compiler_.current_line(program_name());
}

void Session::note_module(std::string_view name) {
  if (name == program_name()) has_namesake_ = true;
}

std::uint32_t Session::start_call(wire::Call call) {
  call.name = base::to_bounded_utf8(call.name, wire::kMaxPathBytes);
  ++calls_;
  if (call.kind == wire::CallKind::Async && !abandoned_call_) {
    abandoned_call_ = {Reason::CallAbandoned, call.name, calls_};
  }
  channel_.send(std::move(call));
  return calls_;
}

std::string Session::call_and_wait(wire::Call call) {
  wire::Reply reply = channel_.await_reply(start_call(std::move(call)));
  if (reply.value.empty()) host_error(reply).raise();
  return std::move(reply.value);
}

std::uint32_t Session::set_timer(std::uint32_t delay_ms) {
  if (timers_due_ms_.size() >= wire::kMaxPendingTimers) {
    JS_ThrowRangeError(context, "At most %zu timers can be pending", wire::kMaxPendingTimers);
    throw JsException();
  }
  timers_due_ms_[++timers_] = clock_ms + delay_ms;
  channel_.send(wire::SetTimer{delay_ms});
  return timers_;
}

void Session::clear_timer(std::uint32_t id) {
  if (timers_due_ms_.erase(id) > 0) channel_.send(wire::ClearTimer{id});
}

void Session::print(wire::Level level, std::string_view text) {
  if (console_bytes_ > start_.console_bytes) return;
  std::string line = base::to_bounded_utf8(text, text.size() * 3);
  console_bytes_ += wire::console_cost(line);
  if (console_bytes_ > start_.console_bytes) {
    channel_.send(wire::ConsoleFull{});
  } else {
    channel_.send(wire::Print{level, std::move(line)});
  }
  // The line must survive whatever ends the program.
  channel_.flush();
}

}  // namespace mantlet::guest
