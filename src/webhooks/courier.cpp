#include "webhooks/courier.h"

#include <algorithm>

#include "base/crypto.h"
#include "base/pause.h"
#include "store/location.h"

namespace mantlet::webhooks {
namespace {

using namespace std::chrono_literals;
using enum Attempt::Outcome;

// Other servers add deliveries too, and leave theirs behind when they die.
constexpr base::Milliseconds kLongestIdleTime = 1s;
constexpr base::Milliseconds kRenewalInterval = kClaimTime / 3;
// A dead endpoint refuses at once, and its backlog would otherwise keep the store busy.
constexpr base::Milliseconds kRestWhileFailing = 250ms;
constexpr auto kWarningInterval = 5min;
// A request that is cut off has to be sent again.
constexpr auto kTimeToLand = 1s;

// Replicas would all wake for a retry in the same millisecond, and queue for the write lock.
base::Milliseconds stagger(const store::Store& store) {
  if (!store::is_distributed(store.kind())) return 0ms;
  return base::Milliseconds(static_cast<unsigned char>(base::random_bytes(1)[0]));
}

}  // namespace

Courier::Courier(const Endpoint& endpoint, const gate::Journal& journal, const Observers& observers)
    : endpoint_(endpoint),
      journal_(journal),
      observers_(observers),
      queue_(endpoint, journal, observers),
      thread_(std::bind_front(&Courier::work, this)) {}

void Courier::wake() {
  const std::lock_guard lock(mutex_);
  is_woken_ = true;
  woken_.notify_all();
}

void Courier::work(const std::stop_token& stop) {
  Persistence persistence(observers_.log, "The webhook " + endpoint_.name + " has to wait");
  while (!stop.stop_requested()) {
    base::Milliseconds idle_time = kLongestIdleTime;
    const bool has_stepped = persistence.attempt([&] { idle_time = step(); });
    const base::Instant next_step = base::now() + idle_time;
    if (is_failing_ || !has_stepped) base::pause(kRestWhileFailing, stop);
    std::unique_lock lock(mutex_);
    woken_.wait_until(lock, stop, next_step, [this] { return is_woken_; });
    is_woken_ = false;
  }
  persistence.attempt([this] { wind_up(); });
}

base::Milliseconds Courier::step() {
  collect();
  Queue::Turn turn{.attempts = unrecorded_, .room = endpoint_.max_concurrent - flights_.size()};
  if (base::now() >= renew_at_) {
    for (const Flight& flight : flights_) {
      turn.in_flight.push_back(flight.delivery_id);
    }
  }
  const bool has_news = !turn.attempts.empty() || !turn.in_flight.empty();
  if (!has_news) {
    const std::int64_t due = turn.room > 0 ? queue_.next_due() : store::kForever;
    const base::Milliseconds wait(due - base::wall_time_ms());
    if (wait > 0ms) return std::min(wait, kLongestIdleTime) + stagger(journal_.store());
  }

  std::vector<Delivery> claimed = queue_.take(turn, base::wall_time_ms());
  unrecorded_.clear();
  if (flights_.size() == turn.in_flight.size()) renew_at_ = base::now() + kRenewalInterval;
  for (Delivery& delivery : claimed) {
    launch(std::move(delivery));
  }
  return 0ms;
}

void Courier::launch(Delivery delivery) {
  // It joins the others only once it has its thread.
  std::list<Flight> one;
  Flight& flight = one.emplace_back(std::move(delivery.id));
  flight.thread = std::jthread(
      [this, &flight, payload = std::move(delivery.payload)](const std::stop_token& stop) {
        Attempt attempt = send(client_, endpoint_, flight.delivery_id, payload, stop);
        const std::lock_guard lock(mutex_);
        flight.attempt = std::move(attempt);
        is_woken_ = true;
        woken_.notify_all();
      });
  flights_.splice(flights_.end(), one);
}

void Courier::collect() {
  std::list<Flight> landed;
  {
    const std::lock_guard lock(mutex_);
    for (auto next = flights_.begin(); next != flights_.end();) {
      const auto flight = next++;
      if (flight->attempt) landed.splice(landed.end(), flights_, flight);
    }
  }
  bool has_delivered = false;
  for (Flight& flight : landed) {
    Attempt& attempt = unrecorded_.emplace_back(std::move(*flight.attempt));
    has_delivered |= attempt.outcome == Delivered;
    // The origin that it names may have come from a variable.
    if (!attempt.error.empty()) attempt.error = journal_.scrub(attempt.error);
    if (attempt.outcome == Failed) warn_of(attempt);
  }
  if (!landed.empty()) is_failing_ = !has_delivered;
}

void Courier::warn_of(const Attempt& failure) {
  if (base::now() < quiet_until_) return;
  quiet_until_ = base::now() + kWarningInterval;
  observers_.log("warning: A delivery to the webhook " + endpoint_.name + " failed. " +
                 failure.error);
}

void Courier::wind_up() {
  {
    std::unique_lock lock(mutex_);
    woken_.wait_for(lock, kTimeToLand, [this] {
      return std::ranges::all_of(flights_, [](auto& flight) { return flight.attempt.has_value(); });
    });
  }
  for (Flight& flight : flights_) {
    flight.thread.request_stop();
  }
  for (Flight& flight : flights_) {
    flight.thread.join();
  }
  collect();
  if (!unrecorded_.empty()) queue_.take({.attempts = unrecorded_}, base::wall_time_ms());
}

}  // namespace mantlet::webhooks
