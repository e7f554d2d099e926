#include "webhooks/queue.h"

#include <algorithm>
#include <format>

#include "base/crypto.h"

namespace mantlet::webhooks {
namespace {

using enum Attempt::Outcome;

// So that one turn holds the store only briefly.
constexpr std::size_t kMaxRecordsInTurn = 256;
// One reply should not silence all the other deliveries for longer.
constexpr std::int64_t kMaxEndpointPauseMs = 60 * 60 * 1000;
constexpr double kJitter = 0.2;

// Deliveries that failed together should not all come back together.
std::int64_t with_jitter(base::Milliseconds pause) {
  const double fraction = static_cast<unsigned char>(base::random_bytes(1)[0]) / 255.0;
  const double factor = 1 - kJitter + 2 * kJitter * fraction;
  return static_cast<std::int64_t>(static_cast<double>(pause.count()) * factor);
}

EndpointState state_of(store::Reader& reader, const Endpoint& endpoint) {
  return EndpointState::find(reader, endpoint.name).value_or(EndpointState{.name = endpoint.name});
}

// What is passed on once a turn is committed.
struct Harvest {
  std::vector<Delivery> claimed;
  std::vector<std::string> log_lines;
  std::vector<std::string_view> outcomes;
};

}  // namespace

class Queue::Change {
 public:
  Change(const Queue& queue, store::Transaction& transaction, Json::Array& events, std::int64_t now)
      : queue_(queue),
        endpoint_(queue.endpoint_),
        transaction_(transaction),
        events_(events),
        now_(now),
        state_(state_of(transaction, endpoint_)) {}

  void record(const Attempt& attempt) {
    heed(attempt);
    auto delivery = Delivery::find(transaction_, endpoint_.name, attempt.delivery_id);
    // After a claim has lapsed, only a success is news.
    if (!delivery || (delivery->claimant != queue_.claimant_ && attempt.outcome != Delivered)) {
      return;
    }
    delivery->claimant.clear();
    delivery->due_at = now_;
    if (attempt.outcome != Interrupted) count(attempt, *delivery);
    transaction_.put(delivery->to_resource());
  }

  void renew(const std::string& id) {
    auto delivery = Delivery::find(transaction_, endpoint_.name, id);
    if (delivery && delivery->claimant == queue_.claimant_) hold(*delivery);
  }

  void claim(std::size_t room) {
    if (now_ < state_.paused_until) return;
    for (std::size_t seen = 0; harvest.claimed.size() < room && seen < kMaxRecordsInTurn;) {
      store::ResourceQuery query = queue_.soonest(room - harvest.claimed.size());
      query.expires_by = now_;
      const std::vector<store::Resource> due = transaction_.resources(query);
      for (const store::Resource& resource : due) {
        attend_to(resource);
      }
      if (due.size() < query.limit) return;
      seen += due.size();
    }
  }

  Harvest harvest;

 private:
  // What a reply means for the whole endpoint.
  void heed(const Attempt& attempt) {
    const bool is_overloaded =
        std::ranges::contains(std::array{429, 502, 503, 504}, attempt.status);
    if (attempt.outcome == Gone && !state_.is_disabled) {
      state_.is_disabled = true;
      events_.push_back(endpoint_event("webhook.disabled", endpoint_.name));
      harvest.log_lines.push_back(disabled_warning(endpoint_.name));
    } else if (is_overloaded && attempt.pause.count() > 0) {
      const std::int64_t until = now_ + std::min(attempt.pause.count(), kMaxEndpointPauseMs);
      state_.paused_until = std::max(state_.paused_until, until);
    } else {
      return;
    }
    state_.save(transaction_);
  }

  void count(const Attempt& attempt, Delivery& delivery) {
    ++delivery.attempts;
    delivery.last_attempt_at = now_;
    delivery.last_status = attempt.status;
    delivery.last_error = attempt.error;
    if (attempt.outcome == Delivered) {
      delivery.finish(Delivery::kDelivered, now_, endpoint_.kept_for);
      harvest.outcomes.emplace_back("delivered");
    } else if (attempt.outcome == Gone || delivery.retries >= endpoint_.retry_pauses.size()) {
      give_up(delivery);
      harvest.outcomes.emplace_back("abandoned");
    } else {
      const std::int64_t pause = with_jitter(endpoint_.retry_pauses[delivery.retries++]);
      delivery.due_at = now_ + std::max(pause, attempt.pause.count());
      harvest.outcomes.emplace_back("retrying");
    }
  }

  void give_up(Delivery& delivery) {
    delivery.finish(Delivery::kFailed, now_, endpoint_.kept_for);
    events_.push_back(delivery.to_event("webhook.failed"));
    harvest.log_lines.push_back(
        std::format("error: Gave up on {} to the webhook {}, at attempt {}. {}", delivery.id,
                    endpoint_.name, delivery.attempts, delivery.last_error));
  }

  void hold(Delivery& delivery) {
    delivery.claimant = queue_.claimant_;
    delivery.due_at = now_ + kClaimTime.count();
    transaction_.put(delivery.to_resource());
  }

  void attend_to(const store::Resource& resource) {
    if (resource.status != Delivery::kPending) {
      return transaction_.erase_resource(resource.kind, resource.id);
    }
    Delivery delivery = Delivery::from_resource(resource);
    if (delivery.payload.empty()) {
      give_up(delivery);
    } else if (state_.is_disabled) {
      // The entry `webhook.disabled` speaks for all of these.
      delivery.last_error = "The endpoint is disabled, since it answered 410.";
      delivery.finish(Delivery::kFailed, now_, endpoint_.kept_for);
    } else {
      hold(delivery);
      harvest.claimed.push_back(std::move(delivery));
      return;
    }
    transaction_.put(delivery.to_resource());
  }

  const Queue& queue_;
  const Endpoint& endpoint_;
  store::Transaction& transaction_;
  Json::Array& events_;
  std::int64_t now_;
  EndpointState state_;
};

Queue::Queue(const Endpoint& endpoint, const gate::Journal& journal, const Observers& observers)
    : endpoint_(endpoint),
      journal_(journal),
      observers_(observers),
      claimant_(base::random_uuid()) {}

store::ResourceQuery Queue::soonest(std::size_t limit) const {
  return {.kind = delivery_kind(endpoint_.name), .limit = limit, .is_soonest_first = true};
}

std::int64_t Queue::first_due(const store::ResourceQuery& query) const {
  std::int64_t due = store::kForever;
  journal_.store().read([&](store::Reader& reader) {
    const std::vector<store::Resource> first = reader.resources(query);
    if (first.empty()) return;
    due = std::max(first.front().expires_at, state_of(reader, endpoint_).paused_until);
  });
  return due;
}

std::int64_t Queue::next_due() const {
  return first_due(soonest(1));
}

bool Queue::has_pending_by(std::int64_t time) const {
  store::ResourceQuery query = soonest(1);
  query.status = Delivery::kPending;
  query.expires_by = time;
  return first_due(query) <= time;
}

std::vector<Delivery> Queue::take(const Turn& turn, std::int64_t now) const {
  Harvest harvest;
  // A commit that a loss of power undoes costs only a repeat, under the same id.
  journal_.commit(store::Durability::Process,
                  [&](store::Transaction& transaction, Json::Array& events) {
                    Change change(*this, transaction, events, now);
                    for (const Attempt& attempt : turn.attempts) {
                      change.record(attempt);
                    }
                    for (const std::string& id : turn.in_flight) {
                      change.renew(id);
                    }
                    change.claim(turn.room);
                    harvest = std::move(change.harvest);
                  });
  std::ranges::for_each(harvest.log_lines, observers_.log);
  if (observers_.on_attempt) std::ranges::for_each(harvest.outcomes, observers_.on_attempt);
  return std::move(harvest.claimed);
}

}  // namespace mantlet::webhooks
