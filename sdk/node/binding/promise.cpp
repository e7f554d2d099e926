#include "promise.h"

#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <tuple>

#include "define.h"

namespace mantlet::node {
namespace {

struct Settlement {
  Napi::Promise::Deferred deferred;
  Finish finish;
  std::exception_ptr failure;
};

void settle_promise(Napi::Env env, Napi::Function /*none*/, std::nullptr_t* /*none*/,
                    Settlement* sent) {
  const std::unique_ptr<Settlement> settlement(sent);
  // Its JavaScript thread has ended.
  if (env == nullptr) return;
  Napi::Value value;
  try {
    if (settlement->failure) std::rethrow_exception(settlement->failure);
    value = settlement->finish(env);
  } catch (...) {
    return settlement->deferred.Reject(to_thrown(env, std::current_exception()).Value());
  }
  // Outside the try, since Node may free the deferred even if this fails.
  settlement->deferred.Resolve(value);
}

using Channel = Napi::TypedThreadSafeFunction<std::nullptr_t, Settlement, settle_promise>;

// The one user of a channel. Until it is dropped, the channel keeps the process alive.
class Sender {
 public:
  explicit Sender(Napi::Env env) {
    const auto hang_up = [line = line_](Napi::Env, void*, std::nullptr_t*) {
      const std::lock_guard lock(line->mutex);
      line->channel.reset();
    };
    line_->channel =
        Channel::New(env, "mantlet", 0, 1, nullptr, hang_up, static_cast<void*>(nullptr));
  }
  Sender(Sender&&) = default;

  ~Sender() {
    if (!line_) return;
    const std::lock_guard lock(line_->mutex);
    if (line_->channel) line_->channel->Release();
  }

  void send(std::unique_ptr<Settlement> settlement) const {
    const std::lock_guard lock(line_->mutex);
    if (!line_->channel) return;
    if (line_->channel->NonBlockingCall(settlement.get()) == napi_ok) {
      std::ignore = settlement.release();
    } else {
      // A channel that is closing counts that call as its release, and must not be used again.
      line_->channel.reset();
    }
  }

 private:
  // Node frees a channel when its JavaScript thread ends, even if a job is about to use it.
  struct Line {
    std::mutex mutex;
    std::optional<Channel> channel;
  };

  std::shared_ptr<Line> line_ = std::make_shared<Line>();
};

Napi::Value promise_of(Napi::Env env, Work work, const auto& start_job) {
  auto settlement = std::make_unique<Settlement>(Napi::Promise::Deferred::New(env));
  const Napi::Value promise = settlement->deferred.Promise();
  start_job(
      [work = std::move(work), settlement = std::move(settlement), held = Sender(env)]() mutable {
        const Sender sender = std::move(held);
        try {
          settlement->finish = work();
        } catch (...) {
          settlement->failure = std::current_exception();
        }
        sender.send(std::move(settlement));
      });
  return promise;
}

}  // namespace

Napi::Value on_queue(Napi::Env env, base::SerialQueue& queue, Work work) {
  return promise_of(env, std::move(work), [&](base::Job job) { queue.post(std::move(job)); });
}

Napi::Value on_own_thread(Napi::Env env, Work work) {
  return promise_of(env, std::move(work),
                    [](base::Job job) { std::thread(std::move(job)).detach(); });
}

Finish finish_with(const Json& json) {
  return [text = json.dump()](Napi::Env env) { return Napi::String::New(env, text); };
}

}  // namespace mantlet::node
