#include "gate/journal.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/crypto.h"
#include "base/text.h"
#include "gate/events.h"

namespace mantlet::gate {
namespace {

constexpr std::size_t kMaxDeferredEvents = 10'000;
constexpr std::size_t kMaxTextBytes = 2000;

// The commit whose work this thread is doing.
class Scope {
 public:
  Scope(const Journal& journal, Json::Array& events)
      : journal_(journal), events_(events), outer_(std::exchange(innermost, this)) {}
  Scope(const Scope&) = delete;
  ~Scope() { innermost = outer_; }

  // Null outside any commit of this journal's.
  static Json::Array* events_of(const Journal& journal) {
    const bool is_inside = innermost != nullptr && &innermost->journal_ == &journal;
    return is_inside ? &innermost->events_ : nullptr;
  }

 private:
  static inline thread_local Scope* innermost = nullptr;

  const Journal& journal_;
  Json::Array& events_;
  Scope* outer_;
};

}  // namespace

Journal::Journal(std::shared_ptr<store::Store> store, std::string_view secret_key,
                 const std::vector<std::string>& secrets, std::vector<std::string> previous_keys)
    : store_(std::move(store)),
      secret_key_(secret_key),
      previous_keys_(std::move(previous_keys)),
      log_(secret_key, previous_keys_),
      scrubber_(document::Node::of(Json::Object{}, "output"), secrets) {}

Journal::~Journal() {
  try {
    if (!deferred_.empty()) commit(store::Durability::Process, [](auto&, auto&) {});
  } catch (...) {  // NOLINT(bugprone-empty-catch): their callers were told of the failure.
  }
}

Json::Array Journal::commit(store::Durability durability, const Work& work) const {
  Json::Array events;
  const auto do_work = [&](store::Transaction& transaction) {
    const Scope scope(*this, events);
    work(transaction, events);
  };
  if (Json::Array* outer_events = Scope::events_of(*this)) {
    store_->write(durability, do_work);
    outer_events->append_range(events);
    return events;
  }

  Json::Array overdue;
  try {
    store_->write(durability, [&](store::Transaction& transaction) {
      overdue = take_deferred();
      log_.append(transaction, overdue);
      do_work(transaction);
      log_.append(transaction, events);
    });
  } catch (...) {
    const std::lock_guard lock(mutex_);
    // Not insert_range: given an empty range, libstdc++ 15 empties the elements that follow.
    overdue.append_range(deferred_ | std::views::as_rvalue);
    deferred_ = std::move(overdue);
    throw;
  }
  announce(overdue);
  announce(events);
  return events;
}

bool Journal::hand_over() const {
  bool is_due = false;
  store_->read([&](store::Reader& reader) { is_due = log_.awaits_handover(reader); });
  if (!is_due) return false;
  store_->write(store::Durability::Power, [&](store::Transaction& in) { log_.hand_over(in); });
  return true;
}

Json::Array Journal::take_deferred() const {
  const std::lock_guard lock(mutex_);
  if (dropped_ > 0) {
    deferred_.push_back(action_event("audit.entries_lost", Json::Object{}, {}));
    deferred_.back().set("count", std::exchange(dropped_, 0));
  }
  return std::exchange(deferred_, {});
}

std::shared_ptr<const Journal::Listener> Journal::listen(Listener listener) const {
  auto kept = std::make_shared<const Listener>(std::move(listener));
  const std::lock_guard lock(mutex_);
  std::erase_if(listeners_, [](const auto& earlier) { return earlier.expired(); });
  listeners_.push_back(kept);
  return kept;
}

void Journal::announce(const Json::Array& events) const {
  if (events.empty()) return;
  std::unique_lock lock(mutex_);
  const auto listeners = listeners_;
  lock.unlock();
  for (const auto& weak : listeners) {
    if (const auto listener = weak.lock()) (*listener)(events);
  }
}

void Journal::defer(const Json::Array& events) const {
  // If the outer commit fails too, nothing has happened.
  if (Json::Array* outer_events = Scope::events_of(*this))
    return outer_events->append_range(events);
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

std::vector<std::string> Journal::derive_previous_keys(std::string_view purpose) const {
  const auto derive = [&](const std::string& key) { return base::hmac_sha256(key, purpose); };
  return std::ranges::to<std::vector>(previous_keys_ | std::views::transform(derive));
}

std::string Journal::scrub(std::string_view text) const {
  return base::to_bounded_utf8(scrubber_.screen(text), kMaxTextBytes);
}

}  // namespace mantlet::gate
