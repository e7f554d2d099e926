#include "webhooks/service.h"

#include <algorithm>

#include "base/pause.h"
#include "webhooks/deliveries.h"
#include "webhooks/repair.h"

namespace mantlet::webhooks {
namespace {

using namespace std::chrono_literals;

// All that a busy server does within it is announced by one write.
constexpr base::Milliseconds kLookInterval = 200ms;
constexpr base::Milliseconds kPauseAfterFailure = 1s;
constexpr base::Milliseconds kHousekeepingInterval = 1h;
constexpr base::Milliseconds kSoon = 1min;
constexpr const char* kSetback = "Webhooks have to wait";

}  // namespace

Service::Service(std::vector<Endpoint> endpoints, const gate::Journal& journal,
                 const std::vector<std::string>& secrets, Observers observers)
    : endpoints_(std::move(endpoints)),
      journal_(journal),
      observers_(std::move(observers)),
      follower_(endpoints_, journal.store(), secrets, observers_.log) {
  for (const Endpoint& endpoint : endpoints_) {
    names_.push_back(endpoint.name);
    couriers_.push_back(std::make_unique<Courier>(endpoint, journal_, observers_));
  }
  // Before the server takes a request, so that a new endpoint hears of the first.
  Persistence(observers_.log, kSetback).attempt([this] { start(); });
  thread_ = std::jthread(std::bind_front(&Service::work, this));
}

Service::~Service() {
  // Together, so that their waits overlap.
  for (const auto& courier : couriers_) {
    courier->stop();
  }
}

bool Service::is_at_work() const {
  if (endpoints_.empty()) return false;
  // In the order in which work moves, so that none slips between the two.
  return follower_.is_behind() || std::ranges::any_of(couriers_, [](const auto& courier) {
           return courier->queue().has_pending_by(base::wall_time_ms() + kSoon.count());
         });
}

void Service::wake() {
  for (const auto& courier : couriers_) {
    courier->wake();
  }
}

void Service::start() {
  enrol(journal_.store(), names_);
  const std::int64_t end_of_log = gate::audit_head(journal_.store()).sequence;
  restart_damaged(journal_.store(), endpoints_, end_of_log, observers_.log);
  journal_.store().read([this](store::Reader& reader) {
    for (const std::string& name : names_) {
      const auto state = EndpointState::find(reader, name);
      if (state && state->is_disabled) observers_.log(disabled_warning(name));
    }
  });
  has_started_ = true;
}

void Service::keep_house() {
  if (!endpoints_.empty()) follower_.save();
  Deliveries(journal_).remove_retired(names_, base::wall_time_ms(), observers_.log);
}

void Service::work(const std::stop_token& stop) {
  Persistence persistence(observers_.log, kSetback);
  base::Instant housekeeping_at = base::now();
  for (base::Milliseconds rest = 0ms; base::pause(rest, stop);) {
    rest = endpoints_.empty() ? kHousekeepingInterval : kLookInterval;
    const bool has_got_through = persistence.attempt([&] {
      if (!has_started_) start();
      if (base::now() >= housekeeping_at) {
        keep_house();
        housekeeping_at = base::now() + kHousekeepingInterval;
      }
      if (endpoints_.empty()) return;
      const Follower::Progress progress = follower_.advance();
      for (const std::size_t at : progress.served) {
        couriers_[at]->wake();
      }
      if (progress.has_more) rest = 0ms;
    });
    if (!has_got_through) rest = kPauseAfterFailure;
  }
}

}  // namespace mantlet::webhooks
