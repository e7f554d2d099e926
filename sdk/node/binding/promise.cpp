#include "promise.h"

#include <memory>
#include <mutex>
#include <optional>
#include <tuple>

#include "define.h"

namespace mantlet::node {
namespace {

struct Settlement {
  Napi::Promise::Deferred deferred;
  Finish finish;
  std::exception_ptr failure;
};

void settle(Napi::Env env, Napi::Function /*none*/, std::nullptr_t* /*none*/, Settlement* sent) {
  const std::unique_ptr<Settlement> settlement(sent);
  // Its JavaScript thread has ended.
  if (env == nullptr) return;
  try {
    if (settlement->failure) std::rethrow_exception(settlement->failure);
    settlement->deferred.Resolve(settlement->finish(env));
  } catch (...) {
    settlement->deferred.Reject(to_thrown(env, std::current_exception()).Value());
  }
}

using Channel = Napi::TypedThreadSafeFunction<std::nullptr_t, Settlement, settle>;

// Node frees a channel when its JavaScript thread ends, even if a job is about to use it.
struct Line {
  std::mutex mutex;
  std::optional<Channel> channel;
};

}  // namespace

Promised promise_of(Napi::Env env, std::move_only_function<Finish()> work) {
  auto settlement = std::make_unique<Settlement>(Napi::Promise::Deferred::New(env));
  const Napi::Value promise = settlement->deferred.Promise();
  auto line = std::make_shared<Line>();
  const auto hang_up = [line](Napi::Env, void*, std::nullptr_t*) {
    const std::lock_guard lock(line->mutex);
    line->channel.reset();
  };
  line->channel = Channel::New(env, "mantlet", 0, 1, nullptr, hang_up, static_cast<void*>(nullptr));

  auto job = [work = std::move(work), settlement = std::move(settlement), line]() mutable {
    try {
      settlement->finish = work();
    } catch (...) {
      settlement->failure = std::current_exception();
    }
    const std::lock_guard lock(line->mutex);
    if (!line->channel || line->channel->NonBlockingCall(settlement.get()) != napi_ok) return;
    std::ignore = settlement.release();
    line->channel->Release();
  };
  return {promise, std::move(job)};
}

}  // namespace mantlet::node
