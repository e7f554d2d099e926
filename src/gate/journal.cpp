#include "gate/journal.h"

#include "base/crypto.h"
#include "base/text.h"
#include "gate/events.h"

namespace mantlet::gate {
namespace {

constexpr std::size_t kMaxDeferredEvents = 10'000;
constexpr std::size_t kMaxTextBytes = 2000;

}  // namespace

Journal::Journal(std::shared_ptr<store::Store> store, std::string_view secret_key,
                 const std::vector<std::string>& secrets)
    : store_(std::move(store)),
      secret_key_(secret_key),
      log_(secret_key),
      scrubber_(document::Node::of(Json::Object{}, "output"), secrets) {}

Journal::~Journal() {
  try {
    if (!deferred_.empty()) commit(store::Durability::Process, [](auto&, auto&) {});
  } catch (...) {  // NOLINT(bugprone-empty-catch): their callers were told of the failure.
  }
}

Json::Array Journal::commit(store::Durability durability, const Work& work) const {
  const std::lock_guard lock(mutex_);
  Json::Array events;
  store_->write(durability, [&](store::Transaction& transaction) {
    if (!deferred_.empty()) log_.append(transaction, deferred_);
    if (dropped_ > 0) {
      events.push_back(action_event("audit.entries_lost", Json::Object{}, {}));
      events.back().set("count", dropped_);
    }
    work(transaction, events);
    if (!events.empty()) log_.append(transaction, events);
  });
  deferred_.clear();
  dropped_ = 0;
  return events;
}

void Journal::defer(const Json::Array& events) const {
  const std::lock_guard lock(mutex_);
  if (deferred_.size() < kMaxDeferredEvents) {
    deferred_.append_range(events);
  } else {
    dropped_ += events.size();
  }
}

std::string Journal::derive_key(std::string_view purpose) const {
  return base::hmac_sha256(secret_key_, purpose);
}

std::string Journal::scrub(std::string_view text) const {
  return base::to_bounded_utf8(scrubber_.screen(text), kMaxTextBytes);
}

}  // namespace mantlet::gate
